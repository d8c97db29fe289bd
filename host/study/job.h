// A job labels one scan, writes its volumes, measures it and draws it. There is a job for teeth and one for
// brains.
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
  /// The geometry that the scan's file states, before any given voxel size. A mask was drawn on this one.
  Geometry stated_geometry;
  Destination& destination;
  std::function<void(double)> progress;  // Receives the share of the work that is done.
  std::string name = {};                 // In a study, the name that the scan's result files begin with.
};

struct JobResult {
  Record record;
  report::Drawing drawing = {};
  std::map<std::string, std::string> texts = {};  // More files to write, keyed by the endings of their names.

  /// Adds the warnings of failed quality checks. Any one of them gives the scan the status `check`.
  void add_failed_checks(const std::vector<std::string>& failed) {
    record.warnings.insert(record.warnings.end(), failed.begin(), failed.end());
    record.needs_check |= !failed.empty();
  }
};

class Job {
 public:
  explicit Job(const std::optional<Spacing>& spacing_mm) : spacing_mm_(checked_spacing(spacing_mm)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  [[nodiscard]] virtual std::vector<Tissue> tissues() const = 0;
  /// Returns the settings to record in the sidecar of the results that are called `name`.
  [[nodiscard]] virtual std::string stored_settings(const Share& share, const std::string& name) const = 0;
  /// Estimates the most memory that a scan takes while it is labelled.
  [[nodiscard]] virtual std::size_t memory_bytes(const ScanHeader& scan) const = 0;
  [[nodiscard]] virtual bool reads_bids() const { return false; }

  /// Gives a newly opened scan the job's voxel size, if it has one. Returns the geometry that the file
  /// stated.
  Geometry apply_spacing(ScanReader& scan) const;
  /// Runs the job on one scan. Several threads may call this at once.
  [[nodiscard]] JobResult run(const Task& task, const Device& device) const;

 protected:
  /// Does the job's own work, and fills in the record's measurements, estimates and warnings.
  [[nodiscard]] virtual JobResult label(const Task& task, StageTimes& times) const = 0;
  [[nodiscard]] const std::optional<Spacing>& spacing_mm() const { return spacing_mm_; }

 private:
  std::optional<Spacing> spacing_mm_;
};

}  // namespace gpuseg
