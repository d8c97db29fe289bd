// A Histogram is a view of cumulative counts, so a quantile takes one binary search on either processor.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg {

inline constexpr int kHistogramBins = 4096;
inline constexpr int kNoBin = -1;

class Histogram {
 public:
  /// `below[bin]` is the number of samples in the bins before `bin`, and `below[kHistogramBins]` is the
  /// total.
  GPUSEG_HD explicit Histogram(const u32* below) : below_(below) {}

  /// Returns this histogram with bins that are `width` units wide, so that its quantiles come in those units.
  GPUSEG_HD Histogram in_units(int width) const { return {below_, first_, end_, width}; }
  /// Returns histogram number `index` of several that were counted side by side, with `bins` bins each.
  GPUSEG_HD Histogram part(int index, int bins) const {
    return {below_ + i64{index} * bins, 0, bins, width_};
  }
  /// Returns this histogram without the bins whose centres lie below `value`.
  GPUSEG_HD Histogram from(float value) const {
    const float first = ceilf(value / static_cast<float>(width_) - 0.5F);
    return {below_, static_cast<int>(clamp(first, 0.0F, static_cast<float>(end_))), end_, width_};
  }

  GPUSEG_HD i64 operator[](int bin) const { return below_[bin + 1] - below_[bin]; }
  GPUSEG_HD i64 below(int bin) const { return below_[bin] - below_[first_]; }
  GPUSEG_HD i64 total() const { return below(end_); }

  /// Returns the first bin at which the cumulative count reaches `count`, which must be from 1 to the total.
  GPUSEG_HD int bin_reaching(i64 count) const {
    int low = first_;
    for (int high = end_ - 1; low < high;) {
      const int middle = (low + high) >> 1;
      if (below(middle + 1) >= count) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
  /// Returns the value below which `share` of the samples lie, interpolated within its bin, or 0 with no
  /// samples.
  GPUSEG_HD float quantile(double share) const {
    if (total() == 0) return 0;
    const double count = share * static_cast<double>(total());
    const int bin = bin_reaching(max<i64>(static_cast<i64>(ceil(count)), 1));
    const double within = (count - static_cast<double>(below(bin))) / static_cast<double>((*this)[bin]);
    return static_cast<float>((bin + within) * width_);
  }
  GPUSEG_HD float median() const { return quantile(0.5); }

 private:
  GPUSEG_HD Histogram(const u32* below, int first, int end, int width)
      : below_(below), first_(first), end_(end), width_(width) {}

  const u32* below_;
  int first_ = 0, end_ = kHistogramBins;
  int width_ = 1;
};

}  // namespace gpuseg
