// This file supports arrays in the caller's GPU memory, by following the caller's stream and allocating
// results.
#include <map>
#include <mutex>

#include "host/device/gpu.h"
#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"

namespace gpuseg {

using cuda::check;

Gpu gpu_at(int index) {
  static std::mutex mutex;
  static std::map<int, Gpu> known;
  const std::lock_guard lock(mutex);
  if (known.contains(index)) return known[index];
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "querying the array's GPU");
  return known[index] = {index, properties.name, properties.major, properties.minor,
                         properties.totalGlobalMem};
}

void follow(const Stream& stream, void* other) {
  const cuda::CurrentDevice current(stream.device);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, static_cast<cudaStream_t>(other)), "recording an event on the array's stream");
  check(cudaStreamWaitEvent(stream.handle, event), "following the array's stream");
}

std::shared_ptr<void> allocate_result(int gpu, std::size_t bytes) {
  const cuda::CurrentDevice current(gpu);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating a result");
  return {memory, [gpu](void* done) {
            try {
              const cuda::CurrentDevice own(gpu);
              check(cudaFree(done), "freeing a result");
            } catch (const CudaError&) {
              return;  // The GPU has faulted, or the process is ending.
            }
          }};
}

}  // namespace gpuseg
