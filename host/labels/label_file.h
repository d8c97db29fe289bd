// A label map that a user brings back, perhaps corrected, to be measured or meshed.
#pragma once

#include "host/core/tissues.h"
#include "host/labels/label_runs.h"
#include "kernels/core/executor.h"

namespace gpuseg {

enum class Anatomy { kTooth, kBrain };

/// From tooth or brain; null for an empty name.
std::optional<Anatomy> anatomy_named(const std::string& name);

struct LabelFile {
  Geometry geometry;
  LabelRuns runs;
  Anatomy anatomy = Anatomy::kTooth;
  bool guessed = false;  // the anatomy, from the labels' volume
  std::vector<Tissue> tissues;

  /// The sidecar beside `path`, which may be empty, says what the labels mean, unless `given` does. An Error
  /// if there are no labels, or some that no tooth has.
  LabelFile(ScanReader& reader, const std::filesystem::path& path, std::optional<Anatomy> given);

  /// Largest first.
  [[nodiscard]] std::vector<LabelRuns> teeth(Executor& executor) const;
};

}  // namespace gpuseg
