// This file finds the range of a scan's values without their outliers, and the value that pads the scan.
#pragma once

#include "kernels/core/cooperative.h"
#include "kernels/image/values.h"

namespace gpuseg {

/// A SampledScan gives every `stride`-th row and slice of a scan, and only the voxels in `mask` if that is
/// set.
template <class T>
struct SampledScan {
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
  SampledScan<T> sample;

  GPUSEG_HD void operator()(Int3 p, Result& result) const {
    float value = 0;
    if (sample.take(p, value)) result.merge({value, value});
  }
};

template <class T>
struct ValueBin {
  SampledScan<T> sample;
  Ramp ramp;

  GPUSEG_HD int operator()(Int3 p) const {
    float value = 0;
    return sample.take(p, value) ? static_cast<int>(ramp(value)) : kNoBin;
  }
};

/// Narrows `range`, whose histogram is `counts`, by dropping the outliers at either end.
GPUSEG_HD IntensityScale trimmed(IntensityScale range, Histogram counts) {
  // Each end drops one voxel in this many, which removes hot voxels but not a small filling.
  constexpr i64 kVoxelsPerOutlier = 20000;
  // Each end of the range drops at most one voxel in this many, even in a tiny sample.
  constexpr i64 kMinVoxelsPerOutlier = 100;
  constexpr i64 kMinOutliers = 32;
  const i64 total = counts.total();
  const i64 outliers = min(max(total / kVoxelsPerOutlier, kMinOutliers), total / kMinVoxelsPerOutlier);
  const double width = (double{range.high} - range.low) / (kHistogramBins - 1);
  return {static_cast<float>(range.low + counts.bin_reaching(outliers + 1) * width),
          static_cast<float>(
              min<double>(range.low + (counts.bin_reaching(total - outliers) + 1) * width, range.high))};
}

/// This program narrows a scan's range by one histogram after another until the outliers are gone. It is
/// cooperative because the data decide how many histograms that takes.
template <class T>
struct FindRange {
  using Result = IntensityScale;
  SampledScan<T> sample;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& threads) const {
    // The range is narrowed at most this many times. That is enough, since a pass can remove 12 of the 277
    // binary orders of magnitude of a float.
    constexpr int kMaxPasses = 30;
    constexpr int kMinNarrowing = 16;  // A pass that narrows the range by less than this factor is the last.
    const Extremes extremes = threads.reduce(sample.grid(), FindExtremes<T>{sample});
    IntensityScale range{extremes.low, extremes.high};
    GPUSEG_NO_UNROLL
    for (int pass = 0; pass < kMaxPasses && !range.empty(); ++pass) {
      const IntensityScale narrower =
          threads.histogram(sample.grid(), ValueBin<T>{sample, Ramp::over(range, kHistogramBins - 1)},
                            [&](auto /*block*/, Histogram counts) { return trimmed(range, counts); });
      if (narrower.step() * kMinNarrowing > range.step()) return narrower;
      range = narrower;
    }
    return {};
  }
};

template <class T>
struct CornerValue {
  Values<T> values;
  float otherwise;

  GPUSEG_HD float operator()(Int3 /*p*/) const {
    // A value is taken for the padding if this many of the scan's 8 corners have it, since the specimen may
    // reach one or two.
    constexpr int kMinEqual = 6;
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
