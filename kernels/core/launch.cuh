// These helpers launch CUDA kernels and map their blocks to tiles of a grid.
#pragma once

#include <cuda_runtime.h>

#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"
#include "kernels/core/volume.h"

namespace gpuseg::cuda {

inline constexpr int kWarpThreads = 32;
inline constexpr u32 kWholeWarp = 0xFFFFFFFF;

/// Every block of a cooperative program has this many threads.
inline constexpr int kCooperativeThreads = 512;

/// Returns how many blocks of a kernel one multiprocessor of the current GPU can hold at once.
template <class Kernel>
int blocks_per_multiprocessor(Kernel* kernel, int threads) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0), "sizing a kernel");
  return blocks;
}

/// Residency::kAllBlocks asks for a cooperative launch, whose blocks may wait for each other.
enum class Residency { kAny, kAllBlocks };

/// Queues a kernel on `stream` and does not wait. Throws CudaError if the launch fails.
template <Residency kResidency = Residency::kAny, class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Stream& stream, dim3 blocks, dim3 threads,
            const Arguments&... arguments) {
  const CurrentDevice current(stream.device);
  cudaLaunchConfig_t config{};
  config.gridDim = blocks;
  config.blockDim = threads;
  config.stream = stream.handle;
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  config.attrs = &cooperative;
  config.numAttrs = kResidency == Residency::kAllBlocks ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// Returns a launch size with one block for each tile. Blocks are numbered along x alone, since CUDA allows
/// only 65,535 of them along y and z.
inline dim3 blocks_for(Int3 size, Int3 tile) {
  return {static_cast<unsigned>(voxel_count(ceil_div(size, tile)))};
}

/// Returns the first voxel of this block's tile, in a launch that `blocks_for` has sized.
__device__ inline Int3 tile_origin(Int3 size, Int3 tile) {
  return position_of(static_cast<int>(blockIdx.x), ceil_div(size, tile)) * tile;
}

/// Returns this thread's index in its block. Every kernel here has one-dimensional blocks.
__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpThreads); }

}  // namespace gpuseg::cuda
