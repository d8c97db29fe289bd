// Separable Gaussian smoothing in one CUDA kernel. A block filters a slice's tile along z from global memory,
// and along y and x in shared memory. The slices that it reads again for its next tile come from the cache.
#include "kernels/core/launch.cuh"
#include "kernels/image/smooth.h"

namespace gpuseg::cuda {
namespace {

constexpr int kHalo = GaussianTaps::kMaxRadius;
constexpr int kPitch = 64;  // a tile with its halo: two warps a row
constexpr int kTileX = kPitch - 2 * kHalo;
constexpr int kTileY = 32;
constexpr int kTileZ = 4;
constexpr int kThreads = 256;
constexpr int kRowsAtOnce = kThreads / kPitch;

__global__ void __launch_bounds__(kThreads) smooth_kernel(Smoothing job) {
  __shared__ u16 along_z[kTileY + 2 * kHalo][kPitch];
  __shared__ u16 along_y[kTileY][kPitch];
  const Int3 size = job.in.size;
  const Int3 origin = tile_origin(size, {kTileX, kTileY, kTileZ});
  const int column = thread_index() % kPitch;
  const int first_row = thread_index() / kPitch;
  const int x = origin.x + column - kHalo;
  const int rows = min(kTileY, size.y - origin.y);
  const bool writes = column >= kHalo && column < kHalo + kTileX && x < size.x;

  for (int z = origin.z; z < min(origin.z + kTileZ, size.z); ++z) {
    for (int row = first_row - job.y.radius; row < rows + job.y.radius; row += kRowsAtOnce) {
      along_z[row + kHalo][column] = job.z.apply([&](int d) {
        return job.in.clamped({x, origin.y + row, z + d});
      });
    }
    __syncthreads();
    for (int row = first_row; row < rows; row += kRowsAtOnce) {
      along_y[row][column] = job.y.apply([&](int d) { return along_z[row + kHalo + d][column]; });
    }
    __syncthreads();
    for (int row = first_row; writes && row < rows; row += kRowsAtOnce) {
      job.out[{x, origin.y + row, z}] = job.x.apply([&](int d) { return along_y[row][column + d]; });
    }
  }
}

}  // namespace

void smooth(const Stream& stream, const Smoothing& job) {
  launch(smooth_kernel, stream, blocks_for(job.in.size, {kTileX, kTileY, kTileZ}), kThreads, job);
}

}  // namespace gpuseg::cuda
