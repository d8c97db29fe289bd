// One iteration of the Gaussian-filtering regularised level set (GFRLS) in one CUDA kernel: Gaussian,
// gradient, update, binarisation and the region sums. A tile reads 1.2 bytes a voxel and its halo, and the
// real-valued φ stays in shared memory.
#include <cub/block/block_reduce.cuh>

#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"
#include "kernels/gfrls/gfrls_math.h"

namespace gpuseg {

GPUSEG_REDUCE(level_set::SumImage);
GPUSEG_FOR_EACH(level_set::PlanIteration);

namespace level_set {
namespace {

using cuda::thread_index;

constexpr int kThreads = kTileX * kTileY;  // a warp for each row, marching along z
constexpr int kBlocksPerMultiprocessor = 3;
constexpr int kRows = kTileY + 2 * kHalo;
constexpr int kSlices = kTileZ + 2 * kHalo;
constexpr int kPairs = kTileX / 2 + 1;  // two 16-bit voxels a register, from x = -1 to x = 32
constexpr int kPatterns = 64;           // of the 6 bits that decide a pair

struct Shared {
  u32 pair_of_pattern[kPatterns];
  u32 along_x[kSlices * kRows][kPairs];
  u16 filtered[kTileZ + 2][kTileY + 2][2 * kPairs];
  u32 state;
};

__device__ u32 filter_bits(Taps taps, u32 bits) {
  return taps.apply(bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3 & 1, bits >> 4 & 1);
}

/// A thread for each row; the odd pitch keeps the stores on different banks.
__device__ void filter_x(const Step& step, Int3 tile, Shared& shared) {
  const int row = thread_index();
  if (row >= kSlices * kRows) return;
  const u64 bits = step.row_bits(
      step.before.words.row(tile.y * kTileY + row % kRows - kHalo, tile.z * kTileZ + row / kRows - kHalo),
      tile.x);
  GPUSEG_UNROLL
  for (int pair = 0; pair < kPairs; ++pair) {
    shared.along_x[row][pair] = shared.pair_of_pattern[bits >> (2 * pair + 1) & (kPatterns - 1)];
  }
}

/// A thread for each column of pairs: y from shared memory, z in registers.
__device__ void filter_y_z(Taps taps, Shared& shared) {
  const int pair = thread_index() % kPairs;
  const int y = thread_index() / kPairs;
  if (y >= kTileY + 2) return;
  u32 column[kSlices];
  GPUSEG_UNROLL
  for (int z = 0; z < kSlices; ++z) {
    const auto* rows = &shared.along_x[z * kRows + y];
    column[z] = taps.apply(rows[0][pair], rows[1][pair], rows[2][pair], rows[3][pair], rows[4][pair]);
  }
  GPUSEG_UNROLL
  for (int z = 0; z < kTileZ + 2; ++z) {
    const u32 both = taps.apply(column[z], column[z + 1], column[z + 2], column[z + 3], column[z + 4]);
    shared.filtered[z][y][pair + pair] = static_cast<u16>(both);
    shared.filtered[z][y][pair + pair + 1] = static_cast<u16>(both >> 16);
  }
}

__device__ void update_tile(const Step& step, Int3 tile, SignedPressure pressure, Shared& shared,
                            RegionSums<i64>& change) {
  const int x = thread_index() % kTileX;
  const int y = thread_index() / kTileX;
  const Int3 first = tile * tile_size() + Int3{x, y, 0};
  if (first.y >= step.image.size.y) return;  // whole warps

  // Every load is issued before the first is needed.
  u8 intensities[kTileZ];
  u32 before[kTileZ];
  GPUSEG_UNROLL
  for (int z = 0; z < kTileZ; ++z) {
    intensities[z] = step.image.clamped(first + Int3{0, 0, z});
    before[z] = step.before.words.clamped({tile.x, first.y, first.z + z});
  }
  const u32 valid = step.before.valid_bits(tile.x);
  const auto& phi = shared.filtered;
  RegionSums<int> own;
  int state = 0;
  GPUSEG_UNROLL
  for (int z = 0; z < kTileZ; ++z) {
    if (first.z + z >= step.image.size.z) break;
    const Int3 gradient{phi[z + 1][y + 1][x + 2] - phi[z + 1][y + 1][x],
                        phi[z + 1][y + 2][x + 1] - phi[z + 1][y][x + 1],
                        phi[z + 2][y + 1][x + 1] - phi[z][y + 1][x + 1]};
    const bool inside = is_inside_after_update(phi[z + 1][y + 1][x + 1], gradient, pressure(intensities[z]));
    const u32 after = __ballot_sync(cuda::kWholeWarp, inside) & valid;
    if (((before[z] ^ after) >> x & 1) != 0) own.flip(inside, intensities[z]);
    if (x == 0) step.after.words[{tile.x, first.y, first.z + z}] = after;
    state |= state_of_word(before[z], after, valid);
  }
  if (x == 0) atomicOr(&shared.state, static_cast<u32>(state));
  change.merge({own.voxels, own.intensities, own.flips});
}

/// The number of tiles is known only on the device, so a fixed grid of blocks shares the list.
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor) gfrls_kernel(Step step) {
  using Reduce = cub::BlockReduce<RegionSums<i64>, kThreads>;
  __shared__ Shared shared;
  __shared__ Reduce::TempStorage storage;
  const int tiles = step.iteration->tiles;
  if (static_cast<int>(blockIdx.x) >= tiles) return;

  const u32 pattern = threadIdx.x;
  if (pattern < kPatterns)
    shared.pair_of_pattern[pattern] = filter_bits(step.taps, pattern) | filter_bits(step.taps, pattern >> 1)
                                                                            << 16;
  __syncthreads();

  const SignedPressure pressure = step.iteration->pressure;
  RegionSums<i64> change;
  for (auto i = static_cast<int>(blockIdx.x); i < tiles; i += static_cast<int>(gridDim.x)) {
    const Int3 tile = position_of(step.list[i], step.states.size);
    if (thread_index() == 0) shared.state = 0;
    filter_x(step, tile, shared);
    __syncthreads();
    filter_y_z(step.taps, shared);
    __syncthreads();
    update_tile(step, tile, pressure, shared, change);
    __syncthreads();
    if (thread_index() == 0) step.states[tile] = static_cast<u8>(shared.state);
  }
  change = Reduce(storage).Reduce(change, cuda::Merge{});
  if (thread_index() == 0) step.record(change);
}

}  // namespace

void step_on_gpu(const Stream& stream, const Step& step) {
  const i64 blocks =
      min(voxel_count(step.states.size), i64{kBlocksPerMultiprocessor} * stream.multiprocessors);
  cuda::launch(gfrls_kernel, stream, static_cast<unsigned>(blocks), kThreads, step);
}

}  // namespace level_set
}  // namespace gpuseg
