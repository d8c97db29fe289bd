// This file turns the status of a CUDA call into an exception.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "kernels/core/cuda_error.h"

namespace gpuseg::cuda {

/// Throws GpuOutOfMemory, GpuFault or CudaError unless `status` is cudaSuccess.
inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // This clears the error, so that the next call does not report it again.
  const std::string message = std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status);
  switch (status) {
    case cudaErrorMemoryAllocation:
      throw GpuOutOfMemory(message);
    case cudaErrorECCUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
      throw GpuFault(message);
    default:
      throw CudaError(message);
  }
}

}  // namespace gpuseg::cuda
