// One worker of a batch: takes scans one at a time from their files to their results, on one device.
#pragma once

#include "host/study/job.h"
#include "host/study/placement.h"

namespace gpuseg {

/// Leave for a scan to start. Its memory is reserved for as long as `reservation` lives.
struct Admission {
  std::shared_ptr<void> reservation;
  int threads;
  bool may_keep_memory;  // for the next scan, once the reservation has ended
};

class ScanRunner {
 public:
  struct Hooks {
    std::function<Admission(std::size_t bytes)> admit;  // waits until that much memory is free
    std::function<void(double)> progress;               // receives the share of the scan that is done
  };

  /// Without `records_failures`, a scan that fails leaves nothing in the folder.
  ScanRunner(const Job& job, const Share& share, Placement& placement, bool records_failures, Device device,
             Hooks hooks)
      : job_(job),
        share_(share),
        placement_(placement),
        records_failures_(records_failures),
        processor_(std::move(device)),
        hooks_(std::move(hooks)) {}

  /// Throws nothing: whatever goes wrong becomes the outcome's cause.
  Outcome run(Entry& entry);

  [[nodiscard]] const Processor& processor() const { return processor_; }

 private:
  [[nodiscard]] bool must_label(Entry& entry) const;
  Outcome resume(Entry& entry);
  Outcome label(Entry& entry, const FoundScan& found);
  Outcome fail(Entry& entry, const std::string& cause);
  [[nodiscard]] ScanFiles files_of(const Entry& entry) const { return {share_.folder, entry.name.text}; }

  const Job& job_;
  const Share& share_;
  Placement& placement_;
  bool records_failures_;
  Processor processor_;
  Hooks hooks_;
};

}  // namespace gpuseg
