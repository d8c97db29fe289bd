// Uploads go through a ring of pinned buffers, so that the host fills one while the others are being copied.
#pragma once

#include <deque>

#include "host/device/cuda/gpu_memory.h"

namespace gpuseg {

/// Every function of an UploadRing needs its GPU to be the current one.
class UploadRing {
 public:
  explicit UploadRing(GpuMemory& memory) : memory_(memory) {}

  /// Returns pinned memory for the next upload. The ring grows while the GPU is behind, and waits only when
  /// it is full.
  void* reserve(std::size_t bytes);
  /// Records that the copy from the memory that was last reserved has been queued on `stream`.
  void queued(cudaStream_t stream);
  /// Returns the buffers to the GPU's memory. No copy may still be using them.
  void clear() noexcept;

 private:
  struct Buffer {
    GpuMemory::Pinned memory;
    std::size_t used = 0;
    cudaEvent_t emptied = nullptr;  // This event is recorded after the buffer's last copy.
  };

  void take_buffer(std::size_t bytes);

  GpuMemory& memory_;
  std::deque<Buffer> buffers_;  // The ring's buffers are listed from the oldest to the newest.
};

}  // namespace gpuseg
