// A job labels one scan, writes its volumes, measures it and draws it. There is a job for teeth and one for
// brains.
#pragma once

#include "gpuseg/settings.h"
#include "host/core/stage_times.h"
#include "host/device/device.h"
#include "host/labels/label_file.h"
#include "host/labels/label_sample.h"
#include "host/report/draw.h"
#include "host/study/destination.h"

namespace gpuseg {

/// In a study, a mask that was given is also written with this suffix, so that later runs can use it.
inline constexpr const char* kRepairSuffix = "desc-repair_mask";

inline constexpr const char* kCracksSuffix = "desc-cracks_mask";

/// These warnings are about the maps, and lapse when they are made again.
inline constexpr const char* kNoStructures =
    "no structures were written: they need a T1 scan of a whole human brain, labelled as CSF, GM and WM";
inline constexpr const char* kNoRegions =
    "no regions were written: they need a T1 scan of a whole human brain, labelled as CSF, GM and WM";

inline constexpr const char* kNotForFmriprep =
    "no files were written for fMRIPrep: they need a T1 scan that is labelled as CSF, GM and WM";
inline constexpr const char* kNotRegistered =
    "it was not registered to the template: that needs a T1 scan of a whole human brain, with a voxel size, "
    "labelled as CSF, GM and WM";
inline constexpr const char* kSidesUnknown =
    "the scan states no orientation, so left and right may be swapped";

/// An opener opens one of a job's other inputs. `role` is what messages call an array, such as "the mask".
using ScanOpener = std::function<ScanSource(const Scan&, const char* role)>;

/// Returns the path of an input, which is empty unless the input is a file with a header.
inline std::filesystem::path path_of(const std::optional<Scan>& input) {
  const auto* path = input ? std::get_if<std::filesystem::path>(&*input) : nullptr;
  return path != nullptr ? *path : std::filesystem::path();
}

/// A job keeps these parts of a scan's earlier results.
struct Inheritance {
  /// If there are labels, the job measures them and makes its other files from them, in place of its own.
  const LabelFile* labels = nullptr;
  std::filesystem::path mask = {};  // This map on the scan's grid is the mask, unless the settings name one.
  bool whole_head = false;          // The scan shows a whole head, which a job with a mask cannot tell.
};

/// Runs work that needs so many bytes on a GPU if one can do it, and otherwise on the host's threads.
using Compute = std::function<void(std::size_t bytes, const Processor::Work&)>;

/// One scan on its way through a job.
struct Task {
  Executor& executor;
  ScanReader& scan;
  /// The geometry that the scan's file states, before any given voxel size. A mask was drawn on this one.
  Geometry stated_geometry;
  Destination& destination;
  std::function<void(double)> progress;  // Receives the share of the work that is done.
  std::string name = {};                 // In a study, the name that the scan's result files begin with.
  Inheritance inherited = {};
  bool for_fmriprep = false;  // A brain is also written as fMRIPrep reads it.
  /// The second stage measures and draws through this. It uses a GPU only if the first stage did.
  Compute compute = {};
};

struct JobResult {
  Record record;
  report::Drawing drawing = {};
  std::map<std::string, std::string> texts = {};  // More files to write, keyed by the endings of their names.
  /// These warnings depend on the labels alone, and lapse with a correction. They are not yet in the record.
  std::vector<std::string> doubts = {};
  /// These warnings are about the other maps, and lapse when those are made again. They are not in the record
  /// either.
  std::vector<std::string> map_doubts = {};
  LabelSample sample = {};  // The sample is taken along with the pictures.
};

/// Adds the warnings of failed quality checks. Any one of them gives the scan the status `check`.
inline void add_failed_checks(Record& record, const std::vector<std::string>& failed) {
  record.warnings.insert(record.warnings.end(), failed.begin(), failed.end());
  record.needs_check |= !failed.empty();
}

/// A job has two stages. The first labels a scan on its executor, and returns the second, which needs
/// that executor no more. So a GPU can go on to the next scan.
using HostStage = std::function<JobResult(Executor& threads)>;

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
  /// Runs the job's first stage on one scan. Several threads may call this at once.
  [[nodiscard]] HostStage run(const Task& task, const Device& device) const;

 protected:
  /// Does the job's own work, and fills in the record's measurements, estimates and warnings. `times` lasts
  /// through both stages.
  [[nodiscard]] virtual HostStage label(const Task& task, StageTimes& times) const = 0;
  [[nodiscard]] const std::optional<Spacing>& spacing_mm() const { return spacing_mm_; }

 private:
  std::optional<Spacing> spacing_mm_;
};

}  // namespace gpuseg
