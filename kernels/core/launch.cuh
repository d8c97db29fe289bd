// Helpers to launch CUDA kernels and CUB algorithms, and to map blocks to tiles.
#pragma once

#include <cuda_runtime.h>

#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"
#include "kernels/core/volume.h"

namespace gpuseg::cuda {

inline constexpr int kWarpThreads = 32;
inline constexpr u32 kWholeWarp = 0xFFFFFFFF;

/// Queues a kernel on `stream` and does not wait. Throws CudaError if the launch fails.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Stream& stream, dim3 blocks, dim3 threads,
            const Arguments&... arguments) {
  const CurrentDevice current(stream.device);
  cudaLaunchConfig_t config{};
  config.gridDim = blocks;
  config.blockDim = threads;
  config.stream = stream.handle;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

/// Runs a device-wide algorithm of CUB's, given as `call(storage, bytes, stream)`, with temporary storage
/// from the executor. It does not wait.
template <class Call>
void run_cub(Executor& executor, const Call& call) {
  const Stream& stream = *executor.stream();
  const CurrentDevice current(stream.device);
  std::size_t bytes = 0;
  check(call(nullptr, bytes, stream.handle), "planning a kernel");
  Volume<u8> storage(executor, static_cast<int>(bytes));
  check(call(storage.data(), bytes, stream.handle), "launching a kernel");
}

/// One block for each tile. Blocks are numbered along x alone, since CUDA allows only 65,535 along y and z.
inline dim3 blocks_for(Int3 size, Int3 tile) {
  return {static_cast<unsigned>(voxel_count(ceil_div(size, tile)))};
}

/// The first voxel of this block's tile, in a grid from `blocks_for`.
__device__ inline Int3 tile_origin(Int3 size, Int3 tile) {
  return position_of(static_cast<int>(blockIdx.x), ceil_div(size, tile)) * tile;
}

/// Blocks have one dimension.
__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }

}  // namespace gpuseg::cuda
