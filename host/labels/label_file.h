// Reads a label map that a user brings back, perhaps corrected, to be measured or meshed.
#pragma once

#include "gpuseg/results.h"
#include "host/core/tissues.h"
#include "host/labels/label_runs.h"

namespace gpuseg {

struct LabelFile {
  Geometry geometry;
  LabelRuns runs;
  Anatomy anatomy;
  std::vector<Tissue> tissues;
  std::vector<std::string> warnings;  // These say what was assumed in reading the file.

  /// Reads the labels, and guesses their anatomy from their volumes unless it is `known`. `names` are a
  /// brain's tissues from its sidecar. Throws InputError if there are no labels, or a tooth has unknown ones.
  LabelFile(ScanReader& reader, std::optional<Anatomy> known, const std::vector<TissueVolume>& names,
            Executor& threads);
};

}  // namespace gpuseg
