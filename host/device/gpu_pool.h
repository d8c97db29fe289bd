// Lends the GPUs of a study to its workers, for the labelling alone.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "host/device/device.h"

namespace gpuseg {

/// Each GPU has a few streams and a budget of memory. Any thread may use the pool.
class GpuPool {
 public:
  /// One stream can upload while another computes, and a third waits for its host thread.
  static constexpr int kStreamsPerGpu = 3;
  using FaultHandler = std::function<void(const Device&, const std::string& cause)>;

  /// `on_fault` is called once for each GPU that takes no more work.
  GpuPool(const std::vector<Device>& gpus, FaultHandler on_fault);

  /// Returns the number of one of the GPUs.
  [[nodiscard]] int any_gpu() const { return gpus_[0].device.gpu.value().index; }
  /// Sleeps until a GPU has a free stream and `bytes` of memory, and runs the work there. Callers are served
  /// in order. Returns nothing if the work is done, or else the reason why the CPU must do it.
  std::optional<std::string> attempt(std::size_t bytes, const Processor::Work& work);

 private:
  struct Lender {
    Device device;
    std::vector<Processor> idle = {};
    std::size_t lent_bytes = 0;
    u64 last_loan = 0;
    bool has_faulted = false;
  };

  /// Returns the least busy GPU with room, or null. A GPU that is idle has room for anything.
  Lender* lender_for(std::size_t bytes);

  FaultHandler on_fault_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Lender> gpus_;
  u64 tickets_ = 0, served_ = 0;
  std::string last_fault_;
};

}  // namespace gpuseg
