// Convolution as an implicit matrix product on integer tensor cores. A warp computes 32 output channels for
// 32 voxels. Weights are the A operand and activations the B operand, so that one load fills adjacent
// registers of either. A 3×3×3 layer reads each input 27 times, so it copies its inputs to shared memory as
// well as its weights.
#include "kernels/core/launch.cuh"
#include "kernels/nn/convolution.h"
#include "kernels/nn/mma.cuh"

namespace gpuseg::nn {
namespace {

using cuda::kWarpThreads;
using cuda::lane_index;
using cuda::thread_index;

constexpr int kQuadLanes = 4;
/// A warp has this many groups of four lanes. One B operand holds one voxel for each group.
constexpr int kQuads = kWarpThreads / kQuadLanes;
/// A warp's 32 voxels form this many runs of consecutive voxels, and each run is one B operand.
constexpr int kRuns = kWarpThreads / kQuads;
constexpr int kLaneOutputs = kBlockChannels / kQuads;
constexpr int kTileVectors = sizeof(Tile) / sizeof(uint4);

/// The sums that one lane accumulates, by run and output channel. Each int2 holds two neighbouring voxels.
using Sums = int2[kRuns][kLaneOutputs];

/// Multiplies one tile of weights by a warp's inputs, and adds the products to `sums`. `fragments` points to
/// this lane's part of the tile.
__device__ void add_tile(const uint4* fragments, const uint2 (&inputs)[kRuns], Sums& sums) {
  GPUSEG_UNROLL
  for (int c = 0; c < kLaneOutputs; c += 2, fragments += kWarpThreads) {
    const uint4 weights = *fragments;
    GPUSEG_UNROLL
    for (int r = 0; r < kRuns; ++r) cuda::multiply_add(weights, inputs[r], sums[r][c], sums[r][c + 1]);
  }
}

/// Returns the first tile of the output channels that this thread block computes. That tile holds their
/// scales and biases, and the tiles of their weights follow it.
__device__ const Tile* own_tiles(const Convolution& job, LayerKind kind) {
  return job.tiles + u32{blockIdx.y * (1 + job.input_blocks * tap_count(kind))};
}

/// Converts a warp's sums to activations, adds the skip tensor if there is one, and stores the results. Run r
/// starts at the voxel with index `first + r·step`, and `has(r, i)` says whether its i-th voxel lies on the
/// grid.
template <class Has>
__device__ void store(const Convolution& job, const Affine& affine, int first, int step, const Has& has,
                      const Sums& sums) {
  const int quad = lane_index() / kQuadLanes;
  const int in_run = lane_index() % kQuadLanes * 2;
  const float4 scale = __ldg(reinterpret_cast<const float4*>(affine.scale) + quad);
  const float4 bias = __ldg(reinterpret_cast<const float4*>(affine.bias) + quad);
  const auto word_of = [&](int i) {
    return (static_cast<int>(blockIdx.y) * job.output_voxels + first + in_run + i / 2 * step + i % 2) *
               kQuads +
           quad;
  };
  u32 skips[2 * kRuns] = {};
  GPUSEG_UNROLL
  for (int i = 0; i < 2 * kRuns; ++i) {
    if (job.skip != nullptr && has(i / 2, in_run + i % 2))
      skips[i] = __ldg(reinterpret_cast<const u32*>(job.skip) + word_of(i));
  }
  GPUSEG_UNROLL
  for (int i = 0; i < 2 * kRuns; ++i) {
    const auto byte = [&](int c, float own_scale, float own_bias) {
      const int2 pair = sums[i / 2][c];
      return u32{requantise(i % 2 == 0 ? pair.x : pair.y, own_scale, own_bias,
                            static_cast<u8>(skips[i] >> 8 * c))}
             << 8 * c;
    };
    const u32 word = byte(0, scale.x, bias.x) | byte(1, scale.y, bias.y) | byte(2, scale.z, bias.z) |
                     byte(3, scale.w, bias.w);
    if (has(i / 2, in_run + i % 2)) reinterpret_cast<u32*>(job.output)[word_of(i)] = word;
  }
}

/// Copies tiles of weights to shared memory. All threads of the thread block must call it.
template <int kVectors>
__device__ void stage(const Tile* tiles, uint4 (&shared)[kVectors]) {
  for (u32 i = threadIdx.x; i < kVectors; i += blockDim.x)
    shared[i] = __ldg(reinterpret_cast<const uint4*>(tiles) + i);
}

constexpr int kDirectThreads = 256;

/// Computes a layer whose kernel is 1×1×1 or 2×2×2, reading its inputs directly from global memory. A warp
/// takes 32 consecutive voxels. Voxels past the end of the grid repeat the last one, so that all lanes stay
/// active.
template <LayerKind kKind>
__global__ void __launch_bounds__(kDirectThreads) direct_convolution_kernel(Convolution job) {
  constexpr int kSide = kernel_side(kKind);
  const int first = static_cast<int>(blockIdx.x) * kDirectThreads + thread_index() - lane_index();
  __shared__ uint4 weights[tap_count(kKind) * kTileVectors];
  const WindowAt window{kKind, job.window.size};
  int firsts[kRuns];
  GPUSEG_UNROLL
  for (int r = 0; r < kRuns; ++r)
    firsts[r] =
        window(job.outputs(min(first + r * kQuads + lane_index() / kQuadLanes, job.output_voxels - 1))).first;

  const Tile* tiles = own_tiles(job, kKind);
  Sums sums = {};
  GPUSEG_NO_UNROLL
  for (int block = 0; block < job.input_blocks; ++block) {
    if (block > 0) __syncthreads();
    stage(tiles + (1 + block * tap_count(kKind)), weights);
    __syncthreads();
    GPUSEG_UNROLL
    for (int tap = 0; tap < tap_count(kKind); ++tap) {
      const int offset = block * job.input_voxels + window.index_of(position_of(tap, all_axes(kSide)));
      uint2 inputs[kRuns];
      GPUSEG_UNROLL
      for (int r = 0; r < kRuns; ++r)
        inputs[r] =
            __ldg(reinterpret_cast<const uint2*>(job.input + firsts[r] + offset) + lane_index() % kQuadLanes);
      add_tile(weights + int{tap * kTileVectors} + lane_index(), inputs, sums);
    }
  }
  store(
      job, tiles->affine, first, kQuads,
      [&](int r, int i) { return first + r * kQuads + i < job.output_voxels; }, sums);
}

GPUSEG_HD constexpr Int3 brick() { return {kQuads, 2 * kRuns, 4}; }
constexpr int kBrickThreads = voxel_count(brick());

/// Computes a layer whose kernel is 3×3×3. A thread block takes a brick of 8×8×4 voxels, and each warp takes
/// four of the brick's rows.
__global__ void __launch_bounds__(kBrickThreads, 2)
    window_convolution_kernel(Convolution job, GridIndex bricks) {
  constexpr Int3 kPadded = brick() + all_axes(2);
  constexpr int kHalves = 2 * voxel_count(kPadded);
  __shared__ uint4 weights[kWindowVoxels * kTileVectors];
  __shared__ uint4 activations[kHalves];
  const Int3 size = job.outputs.size;
  const Int3 origin = bricks(static_cast<int>(blockIdx.x)) * brick();
  const Int3 own{0, thread_index() / kWarpThreads % 2 * kRuns, thread_index() / kWarpThreads / 2};
  const Int3 first = origin + own;
  const bool has_voxels = first.y < size.y && first.z < size.z;
  const Tile* tiles = own_tiles(job, LayerKind::kWindow);

  Sums sums = {};
  GPUSEG_NO_UNROLL
  for (int block = 0; block < job.input_blocks; ++block) {
    if (block > 0) __syncthreads();
    stage(tiles + (1 + block * kWindowVoxels), weights);
    for (int i = thread_index(); i < kHalves; i += kBrickThreads) {
      const Int3 p = origin + position_of(i / 2, kPadded) - all_axes(1);
      const ChannelBlock* voxel = job.input + int{block * job.input_voxels} + job.window.index_of(p);
      activations[i] = within(p, size) ? __ldg(reinterpret_cast<const uint4*>(voxel) + i % 2) : uint4{};
    }
    __syncthreads();
    if (!has_voxels) continue;
    const uint2* corner =
        reinterpret_cast<const uint2*>(activations) + offset_of(own, kPadded) * kQuadLanes + lane_index();
    GPUSEG_UNROLL
    for (int tap = 0; tap < kWindowVoxels; ++tap) {
      uint2 inputs[kRuns];
      GPUSEG_UNROLL
      for (int r = 0; r < kRuns; ++r)
        inputs[r] = corner[offset_of(position_of(tap, all_axes(3)) + Int3{0, r, 0}, kPadded) * kQuadLanes];
      add_tile(weights + int{tap * kTileVectors} + lane_index(), inputs, sums);
    }
  }
  if (!has_voxels) return;
  store(
      job, tiles->affine, job.window.index_of(first), size.x,
      [&](int r, int i) { return first.y + r < size.y && first.x + i < size.x; }, sums);
}

}  // namespace

void convolve_on_gpu(const Stream& stream, const Convolution& job) {
  using enum LayerKind;
  if (job.window.kind == kWindow) {
    const Int3 bricks = ceil_div(job.outputs.size, brick());
    return cuda::launch(window_convolution_kernel, stream, dim3(voxel_count(bricks), job.output_blocks),
                        kBrickThreads, job, GridIndex(bricks));
  }
  const auto kernel = job.window.kind == kDown ? direct_convolution_kernel<kDown>
                      : job.window.kind == kUp ? direct_convolution_kernel<kUp>
                                               : direct_convolution_kernel<kPointwise>;
  cuda::launch(kernel, stream, dim3(ceil_div(job.output_voxels, kDirectThreads), job.output_blocks),
               kDirectThreads, job);
}

}  // namespace gpuseg::nn
