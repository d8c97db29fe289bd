#include <cuda.h>

#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"

namespace gpuseg::cuda {
namespace {

/// Looks up a function of the CUDA driver at run time. The driver is not linked, so that the program also
/// starts on machines that have none.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "loading the driver");
#else
  check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), "loading the driver");
#endif
  return reinterpret_cast<Function*>(function);
}

struct Driver {
  decltype(cuCtxGetCurrent)* get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxSetCurrent)* set_context = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

}  // namespace

CurrentDevice::CurrentDevice(int device) {
  driver().get_context(&previous_);
  const cudaError_t status = cudaSetDevice(device);
  if (status != cudaSuccess) driver().set_context(previous_);
  check(status, "selecting the GPU");
}

CurrentDevice::~CurrentDevice() { driver().set_context(previous_); }

}  // namespace gpuseg::cuda
