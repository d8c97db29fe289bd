// This file takes the place of the folder cuda/ in a build without nvcc.
#include "host/core/error.h"
#include "host/device/gpu.h"

namespace gpuseg {

GpuSurvey find_gpus() { return {{}, "this build of gpuseg has no CUDA code, as nvcc was not found"}; }

void probe_gpu(int /*gpu*/) { throw DeviceError(find_gpus().problem); }

std::unique_ptr<Executor> make_cuda_executor(int /*gpu*/, int /*host_threads*/) {
  throw DeviceError(find_gpus().problem);
}

Gpu gpu_at(int /*index*/) { throw DeviceError(find_gpus().problem); }

void follow(const Stream& /*stream*/, void* /*other*/) { throw DeviceError(find_gpus().problem); }

std::shared_ptr<void> allocate_result(int /*gpu*/, std::size_t /*bytes*/) {
  throw DeviceError(find_gpus().problem);
}

}  // namespace gpuseg
