// Spatial entropy in CUDA. The kernel is compute-bound: a tile is converted to floats once, in shared memory,
// and each thread holds its window in registers through all the passes over it.
#include "kernels/core/launch.cuh"
#include "kernels/entropy/entropy_math.h"

namespace gpuseg::cuda {
namespace {

constexpr int kTileX = 32;
constexpr int kTileY = 4;
constexpr int kTileZ = 8;
constexpr int kThreads = kTileX * kTileY;

__global__ void __launch_bounds__(kThreads) entropy_kernel(EntropyJob job) {
  __shared__ float tile[kTileZ + 2][kTileY + 2][kTileX + 2];
  const Int3 size = job.image.size;
  const Int3 origin = tile_origin(size, {kTileX, kTileY, kTileZ});
  constexpr Int3 kPadded{kTileX + 2, kTileY + 2, kTileZ + 2};
  for (int i = thread_index(); i < voxel_count(kPadded); i += kThreads) {
    const Int3 at = position_of(i, kPadded);
    const Int3 p = origin + at - all_axes(1);
    tile[at.z][at.y][at.x] = within(p, size) ? static_cast<float>(job.image[p]) : 0.0F;
  }
  __syncthreads();

  const int x = thread_index() % kTileX;
  const int y = thread_index() / kTileX;
  for (int z = 0; z < kTileZ && within(origin + Int3{x, y, z}, size); ++z) {
    Int3 steps;
    if (tile[z + 1][y + 1][x + 1] > 0) {
      float window[kWindowVoxels];
      GPUSEG_UNROLL
      for (int i = 0; i < kWindowVoxels; ++i) window[i] = tile[z + i / 9][y + i / 3 % 3][x + i % 3];
      steps = entropy::window_entropies([&](int i) { return window[i]; },
                                        {job.centres[0], job.centres[1], job.centres[2]});
    }
    GPUSEG_UNROLL
    for (int c = 0; c < kClusters; ++c) {
      job.out[c * voxel_count(size) + offset_of(origin + Int3{x, y, z}, size)] = static_cast<u8>(steps[c]);
    }
  }
}

}  // namespace

void spatial_entropy(const Stream& stream, const EntropyJob& job) {
  launch(entropy_kernel, stream, blocks_for(job.image.size, {kTileX, kTileY, kTileZ}), kThreads, job);
}

}  // namespace gpuseg::cuda
