#include "host/device/gpu_pool.h"

#include <algorithm>

namespace gpuseg {

GpuPool::GpuPool(const std::vector<Device>& gpus, FaultHandler on_fault) : on_fault_(std::move(on_fault)) {
  for (const Device& device : gpus) {
    Lender& gpu = gpus_.emplace_back(device);
    for (int i = 0; i < kStreamsPerGpu; ++i) gpu.idle.emplace_back(device, Waiting::kSleeps);
  }
}

GpuPool::Lender* GpuPool::lender_for(std::size_t bytes) {
  const auto rank = [](const Lender& gpu) {
    return std::pair(kStreamsPerGpu - gpu.idle.size(), gpu.last_loan);
  };
  Lender* best = nullptr;
  for (Lender& gpu : gpus_) {
    const bool has_room =
        gpu.idle.size() == kStreamsPerGpu || gpu.lent_bytes + bytes <= gpu.device.gpu.value().memory_bytes;
    if (!gpu.has_faulted && !gpu.idle.empty() && has_room && (best == nullptr || rank(gpu) < rank(*best)))
      best = &gpu;
  }
  return best;
}

std::optional<std::string> GpuPool::attempt(std::size_t bytes, const Processor::Work& work) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&, ticket = tickets_++] {
    return ticket == served_ &&
           (lender_for(bytes) != nullptr || std::ranges::all_of(gpus_, &Lender::has_faulted));
  });
  ++served_;
  changed_.notify_all();
  Lender* gpu = lender_for(bytes);
  if (gpu == nullptr) return last_fault_;
  Processor processor = std::move(gpu->idle.back());
  gpu->idle.pop_back();
  gpu->lent_bytes += bytes;
  gpu->last_loan = served_;
  lock.unlock();

  const std::shared_ptr<void> loan(nullptr, [&](void* /*nothing*/) {
    lock.lock();
    if (!processor.fault().empty() && !std::exchange(gpu->has_faulted, true))
      on_fault_(gpu->device, last_fault_ = processor.fault());
    gpu->lent_bytes -= bytes;
    gpu->idle.push_back(std::move(processor));
    changed_.notify_all();
  });
  return processor.attempt(work);
}

}  // namespace gpuseg
