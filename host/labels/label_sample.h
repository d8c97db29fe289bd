// A sample remembers roughly where a scan's tissues were found. It tells a correction of those labels from
// labels that are another scan's, mirrored or renumbered, without reading the scan.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/labels/label_runs.h"

namespace gpuseg {

struct LabelSample {
  using LabelAt = std::function<u8(Int3)>;

  Box box;  // The sampled voxels are spread evenly through this box.
  /// Each sampled voxel has a digit of base 36, which is its label. An empty text means that none is known.
  std::string labels;

  static LabelSample of(const Box& box, const LabelAt& label_at);
  static LabelSample of(const LabelRuns& runs);

  /// Counts the sampled voxels that had a tissue, and have the same one in other labels of the same grid.
  [[nodiscard]] int count_unchanged(const LabelAt& label_at) const;
  /// Returns a warning if the labels differ from the sampled ones in a way that no correction does.
  [[nodiscard]] std::optional<std::string> doubt_about(const LabelRuns& corrected) const;
};

}  // namespace gpuseg
