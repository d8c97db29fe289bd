// GpuMemory holds the device memory and the pinned memory that all the executors of one GPU share.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <mutex>

namespace gpuseg {

/// Any thread may call GpuMemory's functions, but all except `of` need the GPU to be the current one.
class GpuMemory {
 public:
  /// Returns a GPU's memory, which is never destroyed, since CUDA may be unloaded before static objects are.
  static GpuMemory& of(int gpu);

  /// Returns gpuseg's own pool. The GPU's default pool is left to the program that calls the library.
  [[nodiscard]] cudaMemPool_t pool() const { return pool_; }
  /// Returns the bytes that are free on the GPU plus those that the pool holds already.
  [[nodiscard]] std::size_t available_bytes() const;
  /// Returns the pool's unused memory to the driver, but keeps enough to label an ordinary scan.
  void trim() noexcept;

  struct Pinned {
    void* data = nullptr;
    std::size_t bytes = 0;
  };
  /// Replaces `buffer` if it has fewer than `bytes`. Pinning is slow and unpinning waits for the whole GPU,
  /// so buffers come in powers of two, and an old one is kept for later requests.
  void grow(Pinned& buffer, std::size_t bytes);
  /// Takes back a buffer for reuse. Both here and in `grow`, no copy may still be using the buffer.
  void give_back(Pinned buffer) noexcept;

 private:
  explicit GpuMemory(int gpu);
  Pinned take_pinned(std::size_t bytes);

  cudaMemPool_t pool_ = nullptr;
  std::mutex mutex_;
  std::multimap<std::size_t, void*> spare_pinned_;
  std::size_t spare_pinned_bytes_ = 0;
};

}  // namespace gpuseg
