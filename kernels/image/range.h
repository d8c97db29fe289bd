// Programs that find a scan's range of values without its outliers, and the value that pads it.
#pragma once

#include "kernels/core/cooperative.h"
#include "kernels/image/values.h"

namespace gpuseg {

/// Every `stride`-th row and slice of a scan, within a mask if it has one.
template <class T>
struct Sample {
  Values<T> values;
  MaskView mask;
  int stride;

  GPUSEG_HD Int3 grid() const { return ceil_div(values.voxels.size, {1, stride, stride}); }
  GPUSEG_HD bool take(Int3 p, float& value) const {
    p = p * Int3{1, stride, stride};
    if (mask.words.data != nullptr && !mask[p]) return false;
    value = values[p];
    return values.decoding.present(value);
  }
};

struct Extremes {
  float low = INFINITY;
  float high = -INFINITY;

  GPUSEG_HD void merge(const Extremes& other) { *this = {min(low, other.low), max(high, other.high)}; }
};

template <class T>
struct FindExtremes {
  using Result = Extremes;
  Sample<T> sample;

  GPUSEG_HD void operator()(Int3 p, Result& result) const {
    float value = 0;
    if (sample.take(p, value)) result.merge({value, value});
  }
};

template <class T>
struct ValueBin {
  Sample<T> sample;
  Ramp ramp;

  GPUSEG_HD int operator()(Int3 p) const {
    float value = 0;
    return sample.take(p, value) ? static_cast<int>(ramp(value)) : kNoBin;
  }
};

/// Narrows `range`, whose histogram is `counts`, by dropping the outliers at either end.
GPUSEG_HD IntensityScale trimmed(IntensityScale range, Histogram counts) {
  constexpr i64 kVoxelsPerOutlier = 20000;   // at each end: drops hot voxels, but not a small filling
  constexpr i64 kMinVoxelsPerOutlier = 100;  // a tiny sample loses at most 1% at each end
  constexpr i64 kMinOutliers = 32;
  const i64 total = counts.total();
  const i64 outliers = min(max(total / kVoxelsPerOutlier, kMinOutliers), total / kMinVoxelsPerOutlier);
  const double width = (double{range.high} - range.low) / (kHistogramBins - 1);
  return {static_cast<float>(range.low + counts.bin_reaching(outliers + 1) * width),
          static_cast<float>(
              min<double>(range.low + (counts.bin_reaching(total - outliers) + 1) * width, range.high))};
}

template <class T>
struct FindRange {
  using Result = IntensityScale;
  Sample<T> sample;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& team) const {
    constexpr int kMaxPasses = 30;     // each gains up to 12 of the 277 binary orders of magnitude of a float
    constexpr int kMinNarrowing = 16;  // a pass that narrows the range by a smaller factor is the last
    const Extremes extremes = team.reduce(sample.grid(), FindExtremes<T>{sample});
    IntensityScale range{extremes.low, extremes.high};
    GPUSEG_NO_UNROLL
    for (int pass = 0; pass < kMaxPasses && !range.empty(); ++pass) {
      const IntensityScale narrower =
          team.histogram(sample.grid(), ValueBin<T>{sample, Ramp::over(range, kHistogramBins - 1)},
                         [&](auto /*block*/, Histogram counts) { return trimmed(range, counts); });
      if (narrower.step() * kMinNarrowing > range.step()) return narrower;
      range = narrower;
    }
    return {};
  }
};

template <class T>
struct FindCornerValue {
  using Result = float;
  Values<T> values;
  float otherwise;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& /*team*/) const {
    constexpr int kMinEqual = 6;  // of 8: the specimen may reach a corner or two
    const auto corner = [&](int i) {
      return values[Int3{i & 1, i >> 1 & 1, i >> 2} * (values.voxels.size - all_axes(1))];
    };
    for (int candidate = 0; candidate <= 8 - kMinEqual; ++candidate) {
      int equal = 0;
      for (int i = 0; i < 8; ++i) equal += corner(i) == corner(candidate) ? 1 : 0;
      if (equal >= kMinEqual) return corner(candidate);
    }
    return otherwise;
  }
};

}  // namespace gpuseg
