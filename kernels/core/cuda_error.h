// Failures of CUDA calls, as exceptions.
#pragma once

#include <stdexcept>

namespace gpuseg {

class CudaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An allocation failed. The GPU stays usable.
class GpuOutOfMemory : public CudaError {
 public:
  using CudaError::CudaError;
};

/// A kernel or the hardware has failed. CUDA then refuses all work on that GPU until the process ends.
class GpuFault : public CudaError {
 public:
  using CudaError::CudaError;
};

}  // namespace gpuseg
