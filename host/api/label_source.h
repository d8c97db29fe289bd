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

/// This says whether one of a study's label maps stands for a correction that was made in another of them.
enum class Corrections { kFollowed, kIgnored };

/// Returns the source of a label map, in which a Slicer segmentation is read by its segments' names. An
/// edited map of a study is put on its scan's grid. The source is named after the file that it reads.
ScanSource labels_source(const Scan& labels, const std::string& role, const Session& session,
                         Corrections corrections = Corrections::kFollowed);
/// Returns a line for the user if the source reads another file than the one that was given.
std::optional<std::string> note_on_correction(const Scan& labels, const ScanSource& source);

/// Reads a label map. Its anatomy comes from `kind`, or else its sidecar, its segments' names, or a guess
/// with a warning.
OpenedLabels open_labels(const Scan& labels, const std::string& kind,
                         const std::optional<Spacing>& spacing_mm, const Session& session);

}  // namespace gpuseg::api
