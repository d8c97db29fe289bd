// Bounds the memory of the scans that are labelled side by side.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "kernels/core/portable.h"

namespace gpuseg {

/// The gate is a semaphore that counts bytes. It serves requests in order, so a large one is not starved.
class MemoryGate {
 public:
  explicit MemoryGate(std::size_t bytes) : total_(bytes), free_(bytes) {}

  [[nodiscard]] std::size_t total() const { return total_; }

  /// Waits until the bytes are free, and reserves them until the returned token is destroyed.
  std::shared_ptr<void> take(std::size_t bytes) {
    bytes = min(bytes, total_);
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&, ticket = tickets_++] { return ticket == served_ && free_ >= bytes; });
    free_ -= bytes;
    ++served_;
    changed_.notify_all();
    return {nullptr, [this, bytes](void* /*nothing*/) {
              const std::lock_guard guard(mutex_);
              free_ += bytes;
              changed_.notify_all();
            }};
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t total_, free_;
  u64 tickets_ = 0, served_ = 0;
};

}  // namespace gpuseg
