#include "host/study/batch.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <numeric>

#include "host/core/error.h"
#include "host/study/bids.h"
#include "host/study/scan_runner.h"
#include "host/study/summary.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// A semaphore that counts bytes. Requests are served in the order in which they come, so a large one is not
/// starved.
class MemoryGate {
 public:
  explicit MemoryGate(std::size_t bytes) : total_(bytes), free_(bytes) {}

  [[nodiscard]] std::size_t total() const { return total_; }

  /// The bytes are given back when the token goes.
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

/// On the CPU whole scans side by side use the cores best. A GPU is far faster than gzip, so it takes several
/// threads to feed it.
int workers_for(const std::vector<Device>& devices) {
  constexpr int kMinForGpu = 3;  // one reading, one computing, one writing
  constexpr int kMaxForGpu = 8;
  const int threads = devices[0].threads;
  return devices[0].gpu ? static_cast<int>(std::ssize(devices)) *
                              clamp(threads / static_cast<int>(devices.size()), kMinForGpu, kMaxForGpu)
                        : threads;
}

std::size_t memory_for(const BatchOptions& options, const std::vector<Device>& devices) {
  std::size_t bytes = options.memory_bytes > 0
                          ? options.memory_bytes
                          : static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 4;
  for (const Device& device : devices) bytes = device.gpu ? min(bytes, device.gpu->memory_bytes) : bytes;
  return bytes;
}

class Batch {
 public:
  Batch(const Job& job, const BatchOptions& options, const std::vector<Device>& devices,
        BatchListener& listener, const Study& study)
      : job_(job),
        options_(options),
        devices_(devices),
        listener_(listener),
        memory_(memory_for(options, devices)),
        faulted_(devices.size()),
        records_failures_(study.entries.size() > 1 || fs::is_directory(options.folder)) {
    for (i64 i = options.shard; i < std::ssize(study.entries); i += options.shards)
      queue_.push_back(&study.entries[i]);
    shares_.resize(min<std::size_t>(workers_for(devices), queue_.size()));
  }

  void run() {
    listener_.started(queue_.size());
    std::vector<std::future<void>> workers;
    for (std::size_t i = 1; i < shares_.size(); ++i)
      workers.push_back(std::async(std::launch::async, &Batch::work, this, i, i % devices_.size()));
    work(0, 0);
    for (std::future<void>& worker : workers) worker.get();
  }

 private:
  void work(std::size_t worker, std::size_t device) {
    ScanRunner runner(job_, options_, devices_[device]);
    const auto admit = [&](std::size_t bytes) {
      // Where memory lets fewer scans run than there are workers, each gets more threads.
      const auto side_by_side = static_cast<int>(
          clamp<std::size_t>(memory_.total() / max<std::size_t>(bytes, 1), 1, shares_.size()));
      return std::pair(memory_.take(bytes), ceil_div(devices_[device].threads, side_by_side));
    };
    while (const Entry* entry = next_for(device)) {
      finish(*entry, runner.run(*entry, admit, [&](double done) { report(worker, done); }));
      if (!runner.processor().fault().empty()) note_fault(device, runner.processor().fault());
      report(worker, 0);
    }
  }

  const Entry* next_for(std::size_t device) {
    const std::lock_guard lock(mutex_);
    if (options_.stop.stop_requested()) queue_.clear();
    // The workers of a faulted GPU leave the queue to the other GPUs. Those of the last go on, on the CPU.
    if (queue_.empty() || (faulted_[device] && device != last_faulted_)) return nullptr;
    const Entry* entry = queue_.front();
    queue_.pop_front();
    return entry;
  }

  void note_fault(std::size_t device, const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (faulted_[device]) return;
    faulted_[device] = true;
    if (std::ranges::count(faulted_, false) == 0) last_faulted_ = device;
    listener_.device_stopped(devices_[device], cause);
  }

  void report(std::size_t worker, double done) {
    const std::lock_guard lock(mutex_);
    shares_[worker] = done;
    listener_.progress(std::accumulate(shares_.begin(), shares_.end(), static_cast<double>(finished_)));
  }

  void finish(const Entry& entry, const Outcome& outcome) {
    if (outcome.status == Outcome::Status::kFailed && records_failures_)
      record_failure(options_.folder, entry.name, entry.input, outcome.cause);
    const std::lock_guard lock(mutex_);
    ++finished_;
    listener_.finished(outcome);
  }

  const Job& job_;
  const BatchOptions& options_;
  const std::vector<Device>& devices_;
  BatchListener& listener_;
  MemoryGate memory_;

  std::mutex mutex_;  // for the listener and what follows
  std::deque<const Entry*> queue_;
  std::vector<bool> faulted_;
  std::optional<std::size_t> last_faulted_;  // once all have
  std::vector<double> shares_;               // of each worker's scan
  i64 finished_ = 0;
  bool records_failures_;  // a lone scan that is refused leaves no folder behind
};

}  // namespace

void run_batch(const Job& job, const BatchOptions& options, const std::vector<Device>& devices,
               BatchListener& listener) {
  const Study study(options.scans, options.folder, job.reads_bids());
  if (study.is_bids) start_bids_derivative(options.folder);
  clear_abandoned(options.folder);
  Batch(job, options, devices, listener, study).run();
  if (std::error_code error; fs::is_directory(options.folder, error) && !fs::is_empty(options.folder, error))
    write_summary(options.folder, options.force);
}

}  // namespace gpuseg
