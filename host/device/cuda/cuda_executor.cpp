// A CUDA stream as an executor, with stream-ordered pooled memory and pinned staging buffers.
#include <array>
#include <utility>

#include "host/device/cpu_executor.h"
#include "host/device/cuda/gpu_memory.h"
#include "host/device/gpu.h"
#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"

namespace gpuseg {
namespace {

using cuda::check;
using cuda::CurrentDevice;

/// Pinned host memory, and an event that tells when the last upload through it has ended.
struct Staging {
  GpuMemory::Pinned buffer;
  cudaEvent_t uploaded = nullptr;
};

/// Each call selects the GPU and deselects it again, so any thread may use the executor.
class CudaExecutor final : public Executor {
 public:
  CudaExecutor(int gpu, int host_threads) : host_(host_threads), memory_(GpuMemory::of(gpu)) {
    const CurrentDevice current(stream_.device = gpu);
    check(cudaDeviceGetAttribute(&stream_.multiprocessors, cudaDevAttrMultiProcessorCount, gpu),
          "querying the GPU");
    check(cudaStreamCreateWithFlags(&stream_.handle, cudaStreamNonBlocking), "creating a stream");
  }
  ~CudaExecutor() override {
    clean_up([&] {
      cudaStreamSynchronize(stream_.handle);
      for (const Staging& staging : uploads_) {
        if (staging.uploaded != nullptr) cudaEventDestroy(staging.uploaded);
        memory_.give_back(staging.buffer);
      }
      memory_.give_back(download_);
      cudaStreamDestroy(stream_.handle);
      memory_.trim();
    });
  }

  [[nodiscard]] const Stream* stream() const override { return &stream_; }

  void* allocate(std::size_t bytes) override {
    const CurrentDevice current(stream_.device);
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, max<std::size_t>(bytes, 1), memory_.pool(), stream_.handle),
          "allocating GPU memory");
    return memory;
  }
  void release(void* memory) noexcept override {
    clean_up([&] { cudaFreeAsync(memory, stream_.handle); });
  }
  void fill(void* memory, u8 value, std::size_t bytes) override {
    const CurrentDevice current(stream_.device);
    check(cudaMemsetAsync(memory, value, bytes, stream_.handle), "filling GPU memory");
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    const CurrentDevice current(stream_.device);
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_.handle), "copying GPU memory");
  }

  /// Two buffers take turns, so the producer fills one while the other is on its way.
  void write(void* memory, std::size_t bytes, const std::function<void(void*)>& producer) override {
    const CurrentDevice current(stream_.device);
    Staging& staging = uploads_[turn_ ^= 1];
    if (staging.uploaded == nullptr)
      check(cudaEventCreateWithFlags(&staging.uploaded, cudaEventDisableTiming), "creating an event");
    check(cudaEventSynchronize(staging.uploaded), "waiting for a copy");
    producer(reserve(staging.buffer, bytes));
    check(cudaMemcpyAsync(memory, staging.buffer.data, bytes, cudaMemcpyHostToDevice, stream_.handle),
          "copying to the GPU");
    check(cudaEventRecord(staging.uploaded, stream_.handle), "recording an event");
  }
  void read(const void* memory, std::size_t bytes,
            const std::function<void(const void*)>& consumer) override {
    const CurrentDevice current(stream_.device);
    check(cudaMemcpyAsync(reserve(download_, bytes), memory, bytes, cudaMemcpyDeviceToHost, stream_.handle),
          "copying from the GPU");
    wait();
    consumer(download_.data);
  }
  void wait() override {
    const CurrentDevice current(stream_.device);
    check(cudaStreamSynchronize(stream_.handle), "running on the GPU");
  }
  void parallel_for(i64 count, const std::function<void(i64, i64)>& body) override {
    host_.parallel_for(count, body);
  }

 private:
  void* reserve(GpuMemory::Pinned& buffer, std::size_t bytes) {
    if (buffer.data == nullptr || buffer.bytes < bytes)
      memory_.give_back(std::exchange(buffer, memory_.take_pinned(bytes)));
    return buffer.data;
  }

  /// After a fault these calls fail too. The call that met the fault has reported it.
  template <class Calls>
  void clean_up(const Calls& calls) noexcept try {
    const CurrentDevice current(stream_.device);
    calls();
    cudaGetLastError();
  } catch (const CudaError&) {
    return;
  }

  CpuExecutor host_;
  GpuMemory& memory_;
  Stream stream_;
  std::array<Staging, 2> uploads_;
  GpuMemory::Pinned download_;
  unsigned turn_ = 0;
};

}  // namespace

std::unique_ptr<Executor> make_cuda_executor(int gpu, int host_threads) {
  return std::make_unique<CudaExecutor>(gpu, host_threads);
}

}  // namespace gpuseg
