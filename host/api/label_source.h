// Opens a caller's label map, and finds out what its labels mean.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/labels/label_file.h"

namespace gpuseg::api {

struct OpenedLabels {
  std::string name;  // Messages call a label map by its path, or by its role if it is an array.
  LabelFile file;
  std::vector<std::string> warnings;
};

/// Returns the source of a label map, in which a Slicer segmentation is read by its segments' names.
ScanSource labels_source(const Scan& labels, const std::string& role, const Session& session);

/// Reads a label map. Its anatomy comes from `kind`, or else its sidecar, its segments' names, or a guess
/// with a warning.
OpenedLabels open_labels(const Scan& labels, const std::string& kind,
                         const std::optional<Spacing>& spacing_mm, const Session& session);

}  // namespace gpuseg::api
