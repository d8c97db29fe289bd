// These exceptions report the failures of CUDA calls.
#pragma once

#include <stdexcept>

namespace gpuseg {

class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// GpuOutOfMemory reports a failed allocation, after which the GPU stays usable.
class GpuOutOfMemory : public CudaError {
 public:
  using CudaError::CudaError;
};

/// GpuFault reports a failed kernel or failed hardware. CUDA then refuses all work on that GPU until the
/// process ends.
class GpuFault : public CudaError {
 public:
  using CudaError::CudaError;
};

}  // namespace gpuseg
