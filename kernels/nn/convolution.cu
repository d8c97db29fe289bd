// Convolution as an implicit matrix product on integer tensor cores. A warp makes one block of channels for
// 32 consecutive voxels. The tensors and the tiles are laid out so that its fragments are contiguous, and it
// loads them through the L1 cache without shared memory or barriers.
#include "kernels/core/launch.cuh"
#include "kernels/nn/convolution.h"
#include "kernels/nn/mma.cuh"

namespace gpuseg::nn {
namespace {

using cuda::kWarpThreads;

constexpr int kThreads = 128;
constexpr int kQuad = 4;  // lanes that share a voxel
constexpr int kLaneChannels = kBlockChannels / kQuad;
constexpr int kRowStep = kWarpThreads / kQuad;  // between a lane's voxels
constexpr int kRows = kWarpThreads / kRowStep;  // voxels of a lane
constexpr int kProducts = kLaneChannels / 2;    // of 8 columns each

using Sums = int2[kRows][kProducts];

/// A predicated load. nvcc would branch around it, which keeps the loads of later taps from starting early.
__device__ uint2 load_or_zero(const uint2* from, bool wanted) {
  uint2 value{};
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0; @p ld.global.nc.v2.u32 {%0, %1}, [%2]; }"
               : "+r"(value.x), "+r"(value.y)
               : "l"(from), "r"(static_cast<u32>(wanted)));
  return value;
}

__device__ void add_products(const uint2 (&inputs)[kRows], const uint4* fragments, Sums& sums) {
  GPUSEG_UNROLL
  for (int j = 0; j < kProducts; j += 2) {
    const uint4 b = __ldg(fragments + j / 2 * kWarpThreads);
    GPUSEG_UNROLL
    for (int r = 0; r < kRows; r += 2) {
      cuda::multiply_add(inputs[r], inputs[r + 1], {b.x, b.y}, sums[r][j], sums[r + 1][j]);
      cuda::multiply_add(inputs[r], inputs[r + 1], {b.z, b.w}, sums[r][j + 1], sums[r + 1][j + 1]);
    }
  }
}

/// Voxels past the end of the grid repeat its last one, so that the warp stays whole.
template <int kSide>
__device__ void accumulate(const Convolution& job, const Tile* tiles, int first_voxel, int lane, Sums& sums) {
  constexpr int kTileVectors = sizeof(Tile) / sizeof(uint4);
  Window windows[kRows];
  GPUSEG_UNROLL
  for (int r = 0; r < kRows; ++r)
    windows[r] = job.window(min(first_voxel + r * kRowStep, job.output_voxels - 1));
  const uint2* input = reinterpret_cast<const uint2*>(job.input) + lane % kQuad;
  const uint4* fragments = reinterpret_cast<const uint4*>(tiles) + lane;
#pragma unroll 1
  for (int slice = 0; slice < job.input_blocks * kSide; ++slice) {
    const int z = slice % kSide;
    GPUSEG_UNROLL
    for (int y = 0; y < kSide; ++y) {
      const int start = slice / kSide * job.input_voxels + job.window.op.index_of({0, y, z});
      GPUSEG_UNROLL
      for (int x = 0; x < kSide; ++x, fragments += kTileVectors) {
        uint2 inputs[kRows];
        GPUSEG_UNROLL
        for (int r = 0; r < kRows; ++r) {
          const bool inside =
              kSide < 3 || (windows[r].inside >> z * kSide * kSide & 1 << (y * kSide + x)) != 0;
          inputs[r] = load_or_zero(input + i64{windows[r].first + start} * kQuad + x * kQuad, inside);
        }
        add_products(inputs, fragments, sums);
      }
    }
  }
}

struct alignas(16) LaneFloats {
  float of[kLaneChannels];
};

__device__ void store(const Convolution& job, const Affine& affine, int first_voxel, int part,
                      const Sums& sums) {
  const LaneFloats scale = reinterpret_cast<const LaneFloats*>(affine.scale)[part];
  const LaneFloats bias = reinterpret_cast<const LaneFloats*>(affine.bias)[part];
  const int first = (static_cast<int>(blockIdx.y) * job.output_voxels + first_voxel) * kQuad + part;
  GPUSEG_UNROLL
  for (int r = 0; r < kRows; ++r) {
    if (first_voxel + r * kRowStep >= job.output_voxels) return;
    const int at = first + r * kRowStep * kQuad;
    const uint2 skip = load_or_zero(reinterpret_cast<const uint2*>(job.skip) + at, job.skip != nullptr);
    u32 words[2] = {};
    GPUSEG_UNROLL
    for (int c = 0; c < kLaneChannels; ++c) {
      const int2 pair = sums[r][c / 2];
      const int shift = c % 4 * 8;
      const auto added = static_cast<u8>((c < 4 ? skip.x : skip.y) >> shift);
      words[c / 4] |= u32{requantise(c % 2 == 0 ? pair.x : pair.y, scale.of[c], bias.of[c], added)} << shift;
    }
    reinterpret_cast<uint2*>(job.output)[at] = {words[0], words[1]};
  }
}

/// blockIdx.y is the block of output channels.
template <int kSide>
__global__ void __launch_bounds__(kThreads) convolution_kernel(Convolution job) {
  const int lane = static_cast<int>(threadIdx.x % kWarpThreads);
  const int warp_voxel = static_cast<int>(blockIdx.x) * kThreads + cuda::thread_index() - lane;
  if (warp_voxel >= job.output_voxels) return;
  const Tile* tiles = job.tiles + blockIdx.y * (1 + job.input_blocks * kSide * kSide * kSide);
  Sums sums = {};
  accumulate<kSide>(job, tiles + 1, warp_voxel + lane / kQuad, lane, sums);
  store(job, tiles->affine, warp_voxel + lane / kQuad, lane % kQuad, sums);
}

}  // namespace

void convolve_on_gpu(const Stream& stream, const Convolution& job) {
  const int side = kernel_side(job.window.op.kind);
  const auto kernel = side == 3   ? convolution_kernel<3>
                      : side == 2 ? convolution_kernel<2>
                                  : convolution_kernel<1>;
  cuda::launch(kernel, stream, dim3(ceil_div(job.output_voxels, kThreads), job.output_blocks), kThreads, job);
}

}  // namespace gpuseg::nn
