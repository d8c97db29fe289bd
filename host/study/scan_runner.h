// Takes scans one at a time from their files to their results, on one device.
#pragma once

#include "host/study/batch.h"
#include "host/study/study.h"

namespace gpuseg {

/// Lets a scan start once its memory is free, and holds that until the token goes. Returns the threads to
/// use.
using Admission = std::function<std::pair<std::shared_ptr<void>, int>(std::size_t bytes)>;

class ScanRunner {
 public:
  ScanRunner(const Job& job, const BatchOptions& options, Device device);

  /// Whatever is wrong with the scan becomes its outcome.
  Outcome run(const Entry& entry, const Admission& admit, const std::function<void(double)>& progress);
  [[nodiscard]] const Processor& processor() const { return processor_; }

 private:
  [[nodiscard]] bool is_done(const Entry& entry) const;
  Json label(const Entry& entry, const Admission& admit, const std::function<void(double)>& progress);
  Json label_on(Executor& executor, const std::string& device, const Entry& entry, ScanReader& scan,
                const Geometry& stated, const std::function<void(double)>& progress);

  const Job& job_;
  const BatchOptions& options_;
  Processor processor_;
  Json settings_;
};

}  // namespace gpuseg
