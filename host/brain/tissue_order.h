// Works out which of the labels 1 to 3 is which tissue. Programs number them differently: FSL has CSF, grey
// and white matter, and SPM grey matter, white matter and CSF.
#pragma once

#include <array>

#include "host/brain/preparation.h"
#include "host/core/tissues.h"

namespace gpuseg::brain {

/// The labels of CSF, grey and white matter.
using TissueOrder = std::array<int, 3>;
inline constexpr TissueOrder kUsualOrder{1, 2, 3};

/// Sums up, over one or more scans, how bright and how deep in the brain each of the labels 1 to 3 is.
class LabelStatistics {
 public:
  /// Adds a scan, whose `labels` lie on the brain's grid. Waits for the GPU.
  void add(const PreprocessedBrain& brain, const Volume<u8>& labels);

  /// Returns the labels from dark to bright, if they can be the tissues of an adult's T1 scan. In any order
  /// but the usual one, the brightest must lie no shallower than the next. A newborn's labels fail that test.
  [[nodiscard]] std::optional<TissueOrder> t1_order() const;
  /// Whether the usual order could be right in any contrast: label 1 is the darkest or the brightest, as CSF
  /// is, and label 3 lies no shallower than label 2.
  [[nodiscard]] bool allows_usual_order() const;

 private:
  struct Sums {
    i64 voxels = 0, deep_voxels = 0, intensities = 0;
  };

  /// For a label that has no voxel, the mean is NaN and the comparison is false.
  [[nodiscard]] double mean_intensity(int label) const;
  [[nodiscard]] bool is_shallower(int label, int other) const;

  std::array<Sums, 4> by_label_{};
};

/// Counts the voxels in `mask` that have each label but 0. Waits for the GPU.
std::vector<i64> count_labels(const Volume<u8>& labels, const Mask& mask);

/// Returns the labels renumbered as 1 CSF, 2 grey and 3 white matter.
Volume<u8> in_usual_order(const Volume<u8>& labels, const TissueOrder& order);

/// Returns the tissues CSF, GM and WM with these labels, sorted by label.
std::vector<Tissue> tissues_in(const TissueOrder& order);

}  // namespace gpuseg::brain
