// How well one label map agrees with another.
#pragma once

#include <optional>
#include <vector>

#include "host/io/scan_reader.h"
#include "kernels/core/executor.h"

namespace gpuseg {

/// A ratio whose denominator is 0 is NaN.
struct LabelAgreement {
  int label = 0;
  i64 voxels = 0;
  i64 true_voxels = 0;
  i64 shared_voxels = 0;
  /// The 95th percentile of the distances from each surface to the other, whichever is larger.
  double hausdorff_95 = NAN;
  double mean_distance = NAN;  // over both surfaces

  [[nodiscard]] double dice() const { return ratio(2 * shared_voxels, voxels + true_voxels); }
  [[nodiscard]] double jaccard() const { return ratio(shared_voxels, voxels + true_voxels - shared_voxels); }
  [[nodiscard]] double sensitivity() const { return ratio(shared_voxels, true_voxels); }
  /// What Wang et al. call specificity.
  [[nodiscard]] double precision() const { return ratio(shared_voxels, voxels); }
  [[nodiscard]] double relative_volume_error() const {
    return ratio(std::abs(voxels - true_voxels), true_voxels);
  }

 private:
  static double ratio(i64 a, i64 b) { return b > 0 ? static_cast<double>(a) / static_cast<double>(b) : NAN; }
};

struct Comparison {
  std::vector<LabelAgreement> labels;  // those in either map, without the background
  /// In mm³. Without it, distances are in voxels.
  std::optional<double> voxel_volume;

  /// Pearson's correlation of the labels' volumes with the true ones.
  [[nodiscard]] double volume_correlation() const;
  /// The mean absolute difference of those volumes, in voxels.
  [[nodiscard]] double mean_volume_deviation() const;
};

/// The maps go through the executor a slab at a time, and only their surfaces are kept; the host's threads
/// find the distances between those. A truth on another grid is placed on the labels' grid first. The size of
/// the slabs changes no result.
Comparison compare_labels(const ScanSource& labels, const ScanSource& truth, Executor& executor,
                          i64 slab_voxels = 1 << 23);

}  // namespace gpuseg
