#include "kernels/core/launch.cuh"
#include "kernels/core/probe.h"

namespace gpuseg::cuda {

__global__ void probe_kernel() {}

void check_kernels_run(int gpu) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel);
  if (status == cudaErrorUnsupportedPtxVersion) {
    cudaGetLastError();
    throw CudaError("this build has only PTX for it, which needs an NVIDIA driver for CUDA " +
                    std::to_string(CUDART_VERSION / 1000) + '.' + std::to_string(CUDART_VERSION % 1000 / 10) +
                    " or later; update the driver, or build gpuseg on this machine");
  }
  check(status, "loading a kernel");
  int is_cooperative = 0;
  check(cudaDeviceGetAttribute(&is_cooperative, cudaDevAttrCooperativeLaunch, gpu), "querying the GPU");
  if (is_cooperative == 0 || blocks_per_multiprocessor(probe_kernel, kCooperativeThreads) == 0)
    throw CudaError("it cannot launch cooperative kernels");
}

}  // namespace gpuseg::cuda
