#include "kernels/core/launch.cuh"
#include "kernels/core/probe.h"

namespace gpuseg::cuda {

__global__ void probe_kernel() {}

void check_kernels_run(int gpu) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, probe_kernel), "loading a kernel");
  int is_cooperative = 0;
  check(cudaDeviceGetAttribute(&is_cooperative, cudaDevAttrCooperativeLaunch, gpu), "querying the GPU");
  if (is_cooperative == 0 || blocks_per_multiprocessor(probe_kernel, kCooperativeThreads) == 0)
    throw CudaError("it cannot launch cooperative kernels");
}

}  // namespace gpuseg::cuda
