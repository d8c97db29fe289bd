// Convolution as an implicit matrix product on integer tensor cores. A warp makes one block of channels for
// 32 consecutive voxels. Weights are the A operand and activations the B operand, so that one load fills the
// adjacent registers of either. Both come through the L1 cache, without shared memory or barriers.
#include "kernels/core/launch.cuh"
#include "kernels/nn/convolution.h"
#include "kernels/nn/mma.cuh"

namespace gpuseg::nn {
namespace {

using cuda::kWarpThreads;

constexpr int kThreads = 128;
constexpr int kQuadLanes = 4;
constexpr int kQuads = kWarpThreads / kQuadLanes;  // also the voxels of one B operand
constexpr int kRuns = kWarpThreads / kQuads;       // B operands of a warp
constexpr int kLaneOutputs = kBlockChannels / kQuads;
constexpr int kTileVectors = sizeof(Tile) / sizeof(uint4);

/// Each element is for two neighbouring voxels.
using Sums = int2[kRuns][kLaneOutputs];

struct Lane {
  int index, quad, in_quad;
};

/// A predicated load, since nvcc would branch around a plain one.
__device__ uint2 load_or_zero(const uint2* from, u32 wanted) {
  uint2 value{};
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p ld.global.nc.v2.u32 {%0, %1}, [%2]; }"
               : "+r"(value.x), "+r"(value.y)
               : "l"(from), "r"(wanted));
  return value;
}

__device__ void add_tile(const uint4* fragments, const uint2 (&inputs)[kRuns], Sums& sums) {
  GPUSEG_UNROLL
  for (int c = 0; c < kLaneOutputs; c += 2, fragments += kWarpThreads) {
    const uint4 weights = __ldg(fragments);
    GPUSEG_UNROLL
    for (int r = 0; r < kRuns; ++r) cuda::multiply_add(weights, inputs[r], sums[r][c], sums[r][c + 1]);
  }
}

/// Adds the taps of one slice of the kernel. `start` leads from a window's first voxel to that slice.
template <int kSide>
__device__ void add_slice(const uint4* fragments, const uint2* input, const Window (&windows)[kRuns],
                          int start, int z, int width, Sums& sums) {
  GPUSEG_UNROLL
  for (int y = 0; y < kSide; ++y) {
    GPUSEG_UNROLL
    for (int x = 0; x < kSide; ++x, fragments += kTileVectors) {
      uint2 inputs[kRuns];
      GPUSEG_UNROLL
      for (int r = 0; r < kRuns; ++r) {
        const uint2* from = input + (i64{windows[r].first + start + y * width} + x) * kQuadLanes;
        const u32 inside = windows[r].inside >> z * kSide * kSide & 1U << (y * kSide + x);
        inputs[r] = kSide < 3 ? __ldg(from) : load_or_zero(from, inside);
      }
      add_tile(fragments, inputs, sums);
    }
  }
}

/// Voxels past the end of the grid repeat its last one, so that the warp stays whole.
template <LayerKind kKind>
__device__ void accumulate(const Convolution& job, const Tile* tiles, int first_voxel, Lane lane,
                           Sums& sums) {
  constexpr int kSide = kernel_side(kKind);
  AtIndex<WindowAt> window_at = job.window;
  window_at.op.kind = kKind;  // the same, but known to the compiler
  Window windows[kRuns];
  GPUSEG_UNROLL
  for (int r = 0; r < kRuns; ++r)
    windows[r] = window_at(min(first_voxel + r * kQuads + lane.quad, job.output_voxels - 1));
  const uint2* input = reinterpret_cast<const uint2*>(job.input) + lane.in_quad;
#pragma unroll 1
  for (int block = 0; block < job.input_blocks; ++block) {
#pragma unroll 1
    for (int z = 0; z < kSide; ++z, tiles += i64{kSide} * kSide) {
      add_slice<kSide>(reinterpret_cast<const uint4*>(tiles) + lane.index, input, windows,
                       block * job.input_voxels + window_at.op.index_of({0, 0, z}), z, window_at.op.size.x,
                       sums);
    }
  }
}

__device__ void store(const Convolution& job, const Affine& affine, int first_voxel, Lane lane,
                      const Sums& sums) {
  const float4 scale = __ldg(reinterpret_cast<const float4*>(affine.scale) + lane.quad);
  const float4 bias = __ldg(reinterpret_cast<const float4*>(affine.bias) + lane.quad);
  const int own_voxel = first_voxel + 2 * lane.in_quad;
  const int first = (static_cast<int>(blockIdx.y) * job.output_voxels + own_voxel) * kQuads + lane.quad;
  const int voxels_left = job.output_voxels - own_voxel;
  const auto step = [](int i) { return i / 2 * kQuads + i % 2; };  // to the lane's i-th voxel

  u32 skips[2 * kRuns] = {};
  if (job.skip != nullptr) {
    const u32* from = reinterpret_cast<const u32*>(job.skip) + first;
    GPUSEG_UNROLL
    for (int i = 0; i < 2 * kRuns; ++i) {
      if (step(i) < voxels_left) skips[i] = __ldg(from + i64{step(i)} * kQuads);
    }
  }
  u32* to = reinterpret_cast<u32*>(job.output) + first;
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
    if (step(i) < voxels_left) to[i64{step(i)} * kQuads] = word;
  }
}

/// blockIdx.y is the block of output channels.
template <LayerKind kKind>
__global__ void __launch_bounds__(kThreads) convolution_kernel(Convolution job) {
  const int index = static_cast<int>(threadIdx.x % kWarpThreads);
  const Lane lane{index, index / kQuadLanes, index % kQuadLanes};
  const int first_voxel = static_cast<int>(blockIdx.x) * kThreads + cuda::thread_index() - index;
  if (first_voxel >= job.output_voxels) return;
  const u32 first_tile = blockIdx.y * (1 + job.input_blocks * tap_count(kKind));
  Sums sums = {};
  accumulate<kKind>(job, job.tiles + first_tile + 1, first_voxel, lane, sums);
  store(job, job.tiles[first_tile].affine, first_voxel, lane, sums);
}

}  // namespace

void convolve_on_gpu(const Stream& stream, const Convolution& job) {
  using enum LayerKind;
  const std::array kernels{convolution_kernel<kPointwise>, convolution_kernel<kWindow>,
                           convolution_kernel<kDown>, convolution_kernel<kUp>};
  cuda::launch(kernels[static_cast<int>(job.window.op.kind)], stream,
               dim3(ceil_div(job.output_voxels, kThreads), job.output_blocks), kThreads, job);
}

}  // namespace gpuseg::nn
