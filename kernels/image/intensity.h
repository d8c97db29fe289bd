// Converts a scan's values, of any type and range, to 16-bit intensities. Also thresholds, histograms and
// noise estimation on intensities. Functions that return numbers or histograms wait for the GPU.
#pragma once

#include <vector>

#include "kernels/core/volume.h"
#include "kernels/image/smooth.h"
#include "kernels/image/stored.h"

namespace gpuseg {

/// A linear map from scan values to intensities: `low` becomes 1 and `high` kMaxIntensity. Values beyond them
/// are clamped. Intensity 0 means no data.
struct IntensityScale {
  float low = 0;
  float high = 0;

  [[nodiscard]] bool empty() const { return !(high > low); }
  [[nodiscard]] double step() const { return (double{high} - low) / (kMaxIntensity - 1); }
  [[nodiscard]] double value_of(double intensity) const { return low + (intensity - 1) * step(); }
  /// Users' values may lie anywhere. The bound is far beyond any intensity, and keeps casts to int defined.
  [[nodiscard]] double intensity_of(double value) const {
    return clamp(1 + (value - low) / step(), -1e7, 1e7);
  }
};

/// The range of the values without their outliers. It is empty if they are all alike, or all missing.
/// If `mask` is given, only its voxels count.
IntensityScale robust_range(Executor& executor, const StoredView& scan, const Mask* mask = nullptr);

/// The value that at least six of the grid's eight corners hold exactly, or NaN. It detects padding.
float corner_value(Executor& executor, const StoredView& scan);
/// The voxels that hold data.
Mask present_voxels(Executor& executor, const StoredView& scan);

/// The mean value of each block of voxels that hold data, or NaN. The blocks start at voxel `origin`, and
/// those at the scan's far edges may be smaller.
void bin_values(Executor& executor, const StoredView& scan, Int3 origin, Int3 block, View<float> out);

/// The intensities of `box`. Beyond the grid the nearest voxel repeats.
Volume<u16> to_intensities(Executor& executor, const StoredView& scan, const Box& box, IntensityScale scale);

/// The voxels with low ≤ intensity ≤ high.
Mask intensities_between(const Volume<u16>& intensities, int low, int high = kMaxIntensity);

/// Counts of intensities, in bins of equal width.
class IntensityHistogram {
 public:
  static constexpr int kBinWidth = 16;

  explicit IntensityHistogram(std::vector<i64> counts, int bin_width = kBinWidth)
      : counts_(std::move(counts)), bin_width_(bin_width) {}
  IntensityHistogram(const Volume<u16>& intensities, const Mask& mask);

  [[nodiscard]] const std::vector<i64>& counts() const { return counts_; }
  [[nodiscard]] IntensityHistogram between(float low, float high) const;
  [[nodiscard]] i64 total() const;
  /// 0 if there are no counts.
  [[nodiscard]] float quantile(double share) const;
  [[nodiscard]] float median() const { return quantile(0.5); }

 private:
  std::vector<i64> counts_;
  int bin_width_ = kBinWidth;
};

/// The standard deviation of the noise in a region of one material, from the median absolute difference of
/// voxels two apart, whose noise is nearly independent. It is robust to edges in a minority of the region.
float estimate_noise(const Volume<u16>& intensities, const Mask& region);

}  // namespace gpuseg
