// This file selects a GPU for the CUDA calls of one scope.
#pragma once

struct CUctx_st;

namespace gpuseg::cuda {

/// This guard makes a GPU the calling thread's current one, and restores the previous one when it is
/// destroyed. It saves the driver's context and not the device number, because a thread with no context
/// reports device 0, and selecting that would make a context on a GPU that nobody asked for.
class CurrentDevice {
 public:
  /// Throws CudaError if the GPU is busy or unavailable.
  explicit CurrentDevice(int device);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  CUctx_st* previous_ = nullptr;
};

}  // namespace gpuseg::cuda
