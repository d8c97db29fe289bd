// What is done to one scan: label it, write its volumes, measure it and draw it. There is a job for teeth and
// one for brains.
#pragma once

#include "gpuseg/settings.h"
#include "host/core/stage_times.h"
#include "host/device/device.h"
#include "host/report/draw.h"
#include "host/study/destination.h"

namespace gpuseg {

/// One scan on its way through a job.
struct Task {
  Executor& executor;
  ScanReader& scan;
  /// The geometry in the scan's file, before any given voxel size: the one that its mask was drawn on.
  Geometry stated_geometry;
  Destination& destination;
  std::function<void(double)> progress;  // receives the share that is done
  std::string name = {};                 // of its results, in a study
};

struct JobResult {
  Record record;
  report::Drawing drawing = {};
  std::map<std::string, std::string> texts = {};  // more files, by their endings

  /// Each is a reason for the status `check`.
  void add_failed_checks(const std::vector<std::string>& doubts) {
    record.warnings.insert(record.warnings.end(), doubts.begin(), doubts.end());
    record.needs_check |= !doubts.empty();
  }
};

class Job {
 public:
  explicit Job(const std::optional<Spacing>& spacing_mm) : spacing_mm_(checked_spacing(spacing_mm)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  [[nodiscard]] virtual std::vector<Tissue> tissues() const = 0;
  /// As `settings_text` gives them, for the scan whose results have this NAME.
  [[nodiscard]] virtual std::string stored_settings(const Share& share, const std::string& name) const = 0;
  /// About the most memory that a scan takes while it is labelled.
  [[nodiscard]] virtual std::size_t memory_bytes(const ScanHeader& scan) const = 0;
  [[nodiscard]] virtual bool reads_bids() const { return false; }

  /// Gives a newly opened scan the job's voxel size, if it has one. Returns the geometry that the file
  /// stated.
  Geometry apply_spacing(ScanReader& scan) const;
  /// Several threads may run it at once.
  [[nodiscard]] JobResult run(const Task& task, const Device& device) const;

 protected:
  /// The record gets its measurements, estimates and warnings here.
  [[nodiscard]] virtual JobResult label(const Task& task, StageTimes& times) const = 0;
  [[nodiscard]] const std::optional<Spacing>& spacing_mm() const { return spacing_mm_; }

 private:
  std::optional<Spacing> spacing_mm_;
};

}  // namespace gpuseg
