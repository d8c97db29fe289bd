// What a batch does to each scan.
#pragma once

#include <map>

#include "host/core/stage_times.h"
#include "host/core/tissues.h"
#include "host/io/json.h"
#include "host/io/volume_writer.h"
#include "kernels/core/executor.h"

namespace gpuseg {

/// Takes a volume, whole slices at a time.
using VoxelSink = std::function<void(const void*, std::size_t bytes)>;

/// One scan on its way through a job.
struct Task {
  Executor& executor;
  ScanReader& scan;
  /// The geometry in the scan's file, before `--spacing`: the one that its mask was drawn on.
  Geometry stated_geometry;
  /// No file or folder is made before its first call.
  VoxelSink write_labels;
  /// Starts another result volume; `suffix` is such as "desc-brain_mask".
  std::function<VoxelSink(const std::string& suffix, Encoding, Content)> create;
  std::function<void(double)> progress;
  bool draws;  // the report's pictures
  StageTimes& times;
};

struct Findings {
  Json record;  // the sidecar's fields, and for teeth `canals`
  std::vector<std::string> warnings;
  std::map<std::string, std::string> pictures;  // by the endings of their file names
};

class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  [[nodiscard]] virtual std::vector<Tissue> tissues() const = 0;
  /// Everything but the scan that the results depend on.
  [[nodiscard]] virtual Json settings() const = 0;
  /// About the most memory that a scan takes while it is labelled.
  [[nodiscard]] virtual std::size_t memory_bytes(const ScanHeader& scan) const = 0;
  [[nodiscard]] virtual bool reads_bids() const { return false; }
  /// Several threads may run it at once.
  [[nodiscard]] virtual Findings run(const Task& task) const = 0;
};

/// Runs the job, and completes its record with the warnings, the version, the device and the times.
Findings perform(const Job& job, const Task& task, const std::string& device);

/// An absolute path with its folders resolved. A link keeps its own name, which is the one that users know.
std::filesystem::path settled_path(const std::filesystem::path& path);
/// What tells one state of an input from another: its path, size and time.
Json input_json(const std::filesystem::path& path);

}  // namespace gpuseg
