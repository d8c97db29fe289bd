// Copies between a GPU and pinned memory that no executor owns.
#include "host/device/cuda/gpu_memory.h"
#include "host/device/gpu.h"
#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"

namespace gpuseg {

std::shared_ptr<void> allocate_pinned(int gpu, std::size_t bytes) {
  GpuMemory& memory = GpuMemory::of(gpu);
  const cuda::CurrentDevice current(gpu);
  GpuMemory::Pinned buffer;
  memory.grow(buffer, bytes);
  return {buffer.data, [&memory, buffer, gpu](void* /*data*/) {
            try {
              const cuda::CurrentDevice own(gpu);
              memory.give_back(buffer);
            } catch (const CudaError&) {
              return;  // The GPU has faulted, or the process is ending.
            }
          }};
}

void queue_upload(const Stream& stream, void* to, const void* pinned, std::size_t bytes) {
  const cuda::CurrentDevice current(stream.device);
  cuda::check(cudaMemcpyAsync(to, pinned, bytes, cudaMemcpyHostToDevice, stream.handle),
              "copying to the GPU");
}

void queue_download(const Stream& stream, void* pinned, const void* from, std::size_t bytes) {
  const cuda::CurrentDevice current(stream.device);
  cuda::check(cudaMemcpyAsync(pinned, from, bytes, cudaMemcpyDeviceToHost, stream.handle),
              "copying from the GPU");
}

}  // namespace gpuseg
