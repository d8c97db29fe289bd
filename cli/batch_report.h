// What the user sees of a batch: each scan's volumes on standard output, and all else on standard error.
#pragma once

#include "cli/progress.h"
#include "host/study/batch.h"

namespace gpuseg::cli {

class BatchReport final : public BatchListener {
 public:
  /// When `quiet`, only failures are shown.
  explicit BatchReport(bool quiet) : quiet_(quiet) {}

  void started(std::size_t scans) override { scans_ = scans; }
  void progress(double scans) override;
  void finished(const Outcome& outcome) override;
  void device_stopped(const Device& device, const std::string& cause) override;

  /// Lists the failures again, since they may have scrolled away. Returns whether there were none.
  bool conclude();

 private:
  bool quiet_;
  ProgressLine line_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t scans_ = 0, labelled_ = 0, done_before_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace gpuseg::cli
