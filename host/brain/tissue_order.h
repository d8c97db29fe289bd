// Which of the labels 1 to 3 is which tissue. Programs number them differently: FSL has CSF, grey and white
// matter, and SPM grey matter, white matter and CSF.
#pragma once

#include <array>

#include "host/brain/preparation.h"
#include "host/core/tissues.h"

namespace gpuseg::brain {

/// The labels of CSF, grey and white matter.
using TissueOrder = std::array<int, 3>;
inline constexpr TissueOrder kUsualOrder{1, 2, 3};

/// How bright and how deep in the brain the voxels with each of the labels 1 to 3 are, over one or more
/// scans.
class LabelStatistics {
 public:
  /// `labels` covers the brain's box. This waits for the executor.
  void add(const PreprocessedBrain& brain, const Volume<u8>& labels);

  /// The labels from dark to bright, if that makes them the tissues of an adult's T1 scan: in any order but
  /// the usual one, the brightest must also lie no shallower than the next, which it does not in a newborn.
  [[nodiscard]] std::optional<TissueOrder> t1_order() const;
  /// Whether the usual order could be right in any contrast: label 1 is the darkest or the brightest, as CSF
  /// is, and label 3 lies no shallower than label 2.
  [[nodiscard]] bool allows_usual_order() const;

 private:
  struct Sums {
    i64 voxels = 0, deep_voxels = 0, intensities = 0;
  };

  /// These are NaN and false for a label with no voxel.
  [[nodiscard]] double mean_intensity(int label) const;
  [[nodiscard]] bool is_shallower(int label, int other) const;

  std::array<Sums, 4> by_label_{};
};

/// The number of voxels in `mask` with each label but 0.
Deferred<std::vector<i64>> count_labels(const Volume<u8>& labels, const Mask& mask);

/// The labels renumbered as 1 CSF, 2 grey and 3 white matter.
Volume<u8> in_usual_order(const Volume<u8>& labels, const TissueOrder& order);

/// CSF, GM and WM with these labels, sorted by label.
std::vector<Tissue> tissues_in(const TissueOrder& order);

}  // namespace gpuseg::brain
