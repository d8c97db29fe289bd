// One iteration of the Gaussian-filtering regularised level set (GFRLS) in one CUDA kernel: Gaussian,
// gradient, update, binarisation and the region sums. A tile reads 1.4 bytes a voxel and its halo, and the
// real-valued φ stays in shared memory.
#include <cub/block/block_reduce.cuh>

#include "kernels/core/reductions.cuh"
#include "kernels/gfrls/gfrls_math.h"

namespace gpuseg {

GPUSEG_REDUCE(Int3, level_set::SumImage);
GPUSEG_GENERATE(Int3, level_set::DescribeTile);
GPUSEG_FOR_EACH(Int3, level_set::PlanIteration);

namespace level_set {
namespace {

using cuda::kWarpThreads;
using cuda::kWholeWarp;
using cuda::lane_index;
using cuda::thread_index;

constexpr int kThreads = 128;
/// A warp updates this many rows of a tile, in all of the tile's slices.
constexpr int kWarpRows = kTileY * kWarpThreads / kThreads;
/// A multiprocessor's shared memory has room for this many thread blocks.
constexpr int kBlocksPerMultiprocessor = 5;
constexpr int kRows = kTileY + 2 * kHalo;
constexpr int kSlices = kTileZ + 2 * kHalo;
/// A row of a tile is filtered as this many pairs of 16-bit voxels, one pair in each register. They cover
/// x = -1 to x = 32.
constexpr int kPairs = kTileX / 2 + 1;
constexpr int kLowPairs = kPairs / 2;
/// Six mask bits decide the filtered values of a pair of voxels, so there are this many bit patterns.
constexpr int kPatterns = 64;
/// A float with these high bits equals 2²³ plus its low 16 bits, so a filtered value becomes a float without
/// a conversion instruction.
constexpr u32 kFloatOffset = 0x4B000000;
static_assert(kWarpRows == 2 && kWarpRows * kTileZ == kWarpThreads);

struct Shared {
  u32 pair_of_pattern[kPatterns];
  float pressure_squares[256];
  /// Each row's mask bits are kept in two words, one for its low pairs of voxels and one for its high pairs.
  /// They are shifted so that a pattern is a byte offset into `pair_of_pattern`.
  u32 bits[2][kSlices * kRows];
  u32 along_y[kSlices][kTileY + 2][kPairs];
  alignas(8) float filtered[kTileZ + 2][kTileY + 2][2 * kPairs];
  u32 signs;  // The flags kHasInside and kHasOutside say which regions occur in the tile and its halo.
  u32 state;
};

__device__ void make_tables(const Step& step, Shared& shared) {
  const auto filter = [&](u32 bits) {
    return step.taps.apply(bits & 1, bits >> 1 & 1, bits >> 2 & 1, bits >> 3 & 1, bits >> 4 & 1);
  };
  const u32 pattern = threadIdx.x;
  if (pattern < kPatterns) shared.pair_of_pattern[pattern] = filter(pattern) | filter(pattern >> 1) << 16;
  for (int intensity = thread_index(); intensity < 256; intensity += kThreads)
    shared.pressure_squares[intensity] = step.iteration->pressure.signed_square(intensity);
  if (thread_index() == 0) shared.signs = shared.state = 0;
}

__device__ void load_rows(const Step& step, Int3 tile, Shared& shared) {
  u64 any = 0;
  u64 all = ~u64{0};
  GPUSEG_NO_UNROLL
  for (u32 row = threadIdx.x; row < kSlices * kRows; row += kThreads) {
    const u64 bits =
        step.row_bits(step.before.words.row(tile.y * kTileY - kHalo + static_cast<int>(row % kRows),
                                            tile.z * kTileZ - kHalo + static_cast<int>(row / kRows)),
                      tile.x);
    shared.bits[0][row] = static_cast<u32>(bits << 1);
    shared.bits[1][row] = static_cast<u32>(bits >> (2 * kLowPairs - 1));
    any |= bits;
    all &= bits;
  }
  const u32 signs = (__any_sync(kWholeWarp, !Step::is_uniform(any, 0)) != 0 ? kHasInside : 0) |
                    (__any_sync(kWholeWarp, !Step::is_uniform(~u64{0}, all)) != 0 ? kHasOutside : 0);
  if (lane_index() == 0) atomicOr(&shared.signs, signs);
}

/// Applies the Gaussian along x by table look-up, and then along y in registers. Each thread takes one pair
/// of voxel columns in one slice.
__device__ void filter_x_y(Taps taps, Shared& shared) {
  GPUSEG_NO_UNROLL
  for (u32 index = threadIdx.x; index < kPairs * kSlices; index += kThreads) {
    const u32 pair = index % kPairs;
    const u32 z = index / kPairs;
    const u32* bits = &shared.bits[pair < kLowPairs ? 0 : 1][u32{z * kRows}];
    const u32 shift = 2 * (pair < kLowPairs ? pair : pair - kLowPairs);
    u32 rows[kRows];
    GPUSEG_UNROLL
    for (int y = 0; y < kRows; ++y) {
      const u32 offset = bits[y] >> shift & (kPatterns - 1) * sizeof(u32);
      rows[y] = *reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(shared.pair_of_pattern) + offset);
    }
    GPUSEG_UNROLL
    for (int y = 0; y < kTileY + 2; ++y)
      shared.along_y[z][y][pair] = taps.apply(rows[y], rows[y + 1], rows[y + 2], rows[y + 3], rows[y + 4]);
  }
}

/// Applies the Gaussian along z, and stores the results as floats. Each thread takes one pair of voxels
/// through all slices.
__device__ void filter_z(Taps taps, Shared& shared) {
  constexpr int kColumns = kPairs * (kTileY + 2);
  GPUSEG_NO_UNROLL
  for (int index = thread_index(); index < kColumns; index += kThreads) {
    u32 column[kSlices];
    GPUSEG_UNROLL
    for (int z = 0; z < kSlices; ++z) column[z] = reinterpret_cast<const u32*>(shared.along_y[z])[index];
    GPUSEG_UNROLL
    for (int z = 0; z < kTileZ + 2; ++z) {
      const u32 both = taps.apply(column[z], column[z + 1], column[z + 2], column[z + 3], column[z + 4]);
      reinterpret_cast<uint2*>(shared.filtered[z])[index] = {__byte_perm(both, kFloatOffset, 0x7410),
                                                             __byte_perm(both, kFloatOffset, 0x7432)};
    }
  }
}

/// Computes the new mask bits of this warp's rows, which start at voxel `first`. Lane kTileZ·row + z returns
/// the mask word of that row and slice.
__device__ u32 update_rows(View<const u8> image, Int3 first, const Shared& shared) {
  // All intensities are loaded before the first is used. Loads beyond the last slice repeat that slice.
  u32 intensities[kWarpRows][kTileZ];
  const u8* voxel = &image.clamped(first + Int3{lane_index(), 0, 0});
  const i64 next_row = first.y + 1 < image.size.y ? image.size.x : 0;
  GPUSEG_UNROLL
  for (int z = 0; z < kTileZ; ++z) {
    intensities[0][z] = voxel[0];
    intensities[1][z] = voxel[next_row];
    if (z + 1 < image.size.z - first.z) voxel += slice_area(image.size);
  }
  const auto& phi = shared.filtered;
  const int x = lane_index() + 1;
  const int first_row = first.y % kTileY + 1;
  // The values of φ at this lane's voxels are kept in registers, since each is used by three neighbours as
  // well.
  float column[kTileZ + 2][kWarpRows];
  GPUSEG_UNROLL
  for (int i = 0; i < (kTileZ + 2) * kWarpRows; ++i)
    column[i / kWarpRows][i % kWarpRows] = phi[i / kWarpRows][first_row + i % kWarpRows][x];
  u32 own = 0;
  GPUSEG_UNROLL
  for (int z = 1; z <= kTileZ; ++z) {
    GPUSEG_UNROLL
    for (int row = 0; row < kWarpRows; ++row) {
      const int y = first_row + row;
      const float along_y = row == 0 ? column[z][1] - phi[z][y - 1][x] : phi[z][y + 1][x] - column[z][0];
      const Float3 gradient{phi[z][y][x + 1] - phi[z][y][x - 1], along_y,
                            column[z + 1][row] - column[z - 1][row]};
      const u32 word = __ballot_sync(
          kWholeWarp, is_inside_after_update(__uint_as_float(kFloatOffset + kZeroLevel) - column[z][row],
                                             gradient, shared.pressure_squares[intensities[row][z - 1]]));
      own = lane_index() == row * kTileZ + z - 1 ? word : own;
    }
  }
  return own;
}

/// Runs one iteration over the listed tiles. Their number is known only on the GPU, so a fixed number of
/// thread blocks share the list.
__global__ void __launch_bounds__(kThreads) gfrls_kernel(Step step, GridIndex tile_at) {
  using Reduce = cub::BlockReduce<RegionSums<i64>, kThreads>;
  __shared__ Shared shared;
  __shared__ Reduce::TempStorage storage;
  const int tiles = step.iteration->tiles;
  if (static_cast<int>(blockIdx.x) >= tiles) return;
  make_tables(step, shared);
  __syncthreads();

  RegionSums<i64> change;
  for (auto i = static_cast<int>(blockIdx.x); i < tiles; i += static_cast<int>(gridDim.x)) {
    const Int3 tile = tile_at(step.list[i]);
    const Int3 first = tile * tile_size() + Int3{0, thread_index() / kWarpThreads * kWarpRows, 0};
    load_rows(step, tile, shared);
    __syncthreads();
    u32 word = all_bits_if(shared.signs == kHasInside);
    if (shared.signs == (kHasInside | kHasOutside)) {
      filter_x_y(step.taps, shared);
      __syncthreads();
      filter_z(step.taps, shared);
      __syncthreads();
      word = update_rows(step.image, first, shared);
    }
    const Int3 w{tile.x, first.y + lane_index() / kTileZ, first.z + lane_index() % kTileZ};
    if (w.y < step.image.size.y && w.z < step.image.size.z) {
      RegionSums<int> own;
      atomicOr(&shared.state, static_cast<u32>(step.store(w, word & step.before.valid_bits(w.x), own)));
      change.merge({own.voxels, own.intensities, own.flips});
    }
    __syncthreads();
    if (thread_index() == 0) {
      step.states[tile] = static_cast<u8>(shared.state);
      shared.signs = shared.state = 0;
    }
    __syncthreads();
  }
  change = Reduce(storage).Reduce(change, cuda::Merge{});
  if (thread_index() == 0) step.record(change);
}

}  // namespace

void step_on_gpu(const Stream& stream, const Step& step) {
  const i64 blocks =
      min(voxel_count(step.states.size), i64{kBlocksPerMultiprocessor} * stream.multiprocessors);
  cuda::launch(gfrls_kernel, stream, static_cast<unsigned>(blocks), kThreads, step,
               GridIndex(step.states.size));
}

}  // namespace level_set
}  // namespace gpuseg
