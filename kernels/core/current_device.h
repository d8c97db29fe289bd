// Selects a GPU for the CUDA calls of one scope.
#pragma once

struct CUctx_st;

namespace gpuseg::cuda {

/// Makes a GPU the calling thread's current one, and then puts back what was current before. It saves the
/// driver's context, not the device number: a thread with no context reports device 0, and selecting that
/// would make a context on a GPU that nobody asked for.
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
