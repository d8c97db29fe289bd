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

/// The normalised intensities of the voxels with each of the labels 1 to 3.
class LabelIntensities {
 public:
  LabelIntensities() = default;
  /// `labels` covers the brain's box. This waits for the executor.
  LabelIntensities(const PreprocessedBrain& brain, const Volume<u8>& labels);

  void add(int label, int intensity, i64 voxels = 1);

  /// In a T1 scan the tissues go from dark to bright. In another contrast only the usual order is recognised,
  /// and only where it gives the intensities of a T2 or a FLAIR scan. Null if the labels are not these
  /// tissues.
  [[nodiscard]] std::optional<TissueOrder> order(bool is_t1) const;

 private:
  std::array<i64, 3> sums_{}, voxels_{};
};

/// CSF, GM and WM with these labels, sorted by label.
std::vector<Tissue> tissues_in(const TissueOrder& order);

}  // namespace gpuseg::brain
