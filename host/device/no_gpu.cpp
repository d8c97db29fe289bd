// This file takes the place of the folder cuda/ in a build without nvcc.
#include "host/core/error.h"
#include "host/device/gpu.h"

namespace gpuseg {

GpuSurvey find_gpus() { return {{}, "this build of gpuseg has no CUDA code, as nvcc was not found"}; }

void probe_gpu(int /*gpu*/) { throw DeviceError(find_gpus().problem); }

std::unique_ptr<Executor> make_cuda_executor(int /*gpu*/, int /*host_threads*/, Waiting /*waiting*/) {
  throw DeviceError(find_gpus().problem);
}

Gpu gpu_at(int /*index*/) { throw DeviceError(find_gpus().problem); }

void follow(const Stream& /*stream*/, void* /*other*/) { throw DeviceError(find_gpus().problem); }

std::shared_ptr<void> allocate_result(int /*gpu*/, std::size_t /*bytes*/) {
  throw DeviceError(find_gpus().problem);
}

std::shared_ptr<void> allocate_pinned(int /*gpu*/, std::size_t /*bytes*/) {
  throw DeviceError(find_gpus().problem);
}

void queue_upload(const Stream& /*stream*/, void* /*to*/, const void* /*pinned*/, std::size_t /*bytes*/) {
  throw DeviceError(find_gpus().problem);
}

void queue_download(const Stream& /*stream*/, void* /*pinned*/, const void* /*from*/, std::size_t /*bytes*/) {
  throw DeviceError(find_gpus().problem);
}

ProfileRange::ProfileRange(const char* /*name*/) {}
ProfileRange::~ProfileRange() = default;

}  // namespace gpuseg
