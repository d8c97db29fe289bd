// Functors behind intensity.h: value decoding, range finding, binning, thresholds and finite differences.
#pragma once

#include "kernels/core/masked_loops.h"
#include "kernels/image/intensity.h"

namespace gpuseg {

/// Decodes stored voxels to values. A value is present if it is finite and not the padding.
template <class T>
struct Values {
  View<const T> voxels;
  float slope;
  float intercept;
  float padding;

  GPUSEG_HD float of(T stored) const { return fmaf(static_cast<float>(stored), slope, intercept); }
  GPUSEG_HD float operator[](Int3 p) const { return of(voxels[p]); }
  GPUSEG_HD bool present(float value) const { return fabsf(value == padding ? INFINITY : value) < INFINITY; }
};

/// Every `stride`-th row and slice of a scan, within a mask if it has one.
template <class T>
struct Sample {
  Values<T> values;
  MaskView mask;
  int stride;

  GPUSEG_HD bool take(Int3 p, float& value) const {
    p = p * Int3{1, stride, stride};
    value = values[p];
    return values.present(value) && (mask.words.data == nullptr || mask[p]);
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

/// Maps a range onto [0, top]. It works on halves, since the width of a range of floats can overflow.
struct Ramp {
  float half_low, half_width, top;

  static Ramp over(IntensityScale range, int top) {
    return {range.low / 2, range.high / 2 - range.low / 2, static_cast<float>(top)};
  }
  GPUSEG_HD float operator()(float value) const {
    return clamp((value / 2 - half_low) / half_width, 0.0F, 1.0F) * top;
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

template <class T>
struct IsPresent {
  Values<T> values;

  GPUSEG_HD bool operator()(Int3 p) const { return values.present(values[p]); }
};

/// The value at each corner of the scan. Runs over a 2×2×2 grid.
template <class T>
struct CornerValue {
  Values<T> values;

  GPUSEG_HD float operator()(Int3 p) const { return values[p * (values.voxels.size - all_axes(1))]; }
};

/// Converts values to intensities, for a box that lies within the grid along x.
template <class T>
struct ToIntensity {
  Values<T> values;
  Int3 origin;
  Ramp ramp;
  View<u16> out;

  GPUSEG_HD void operator()(Int3 p) const {
    const float value = values.of(values.voxels.row(origin.y + p.y, origin.z + p.z)[origin.x + p.x]);
    const bool present = values.present(value);
    const int intensity = 1 + nearest_int(ramp(present ? value : 0.0F));
    out[p] = static_cast<u16>(present ? intensity : 0);
  }
};

/// Edge padding along x: fills the columns outside [first, last] with the nearer of those two.
struct RepeatColumns {
  View<u16> intensities;
  int first, last;

  GPUSEG_HD void operator()(Int3 row) const {
    u16* line = intensities.row(row.y, row.z);
    for (int x = 0; x < first; ++x) line[x] = line[first];
    for (int x = last + 1; x < intensities.size.x; ++x) line[x] = line[last];
  }
};

/// Sums a block column by column, in a fixed order that the CPU loop follows too.
struct BlockSum {
  float sum = 0;
  float count = 0;

  GPUSEG_HD void add(float value, bool present) {
    sum += present ? value : 0.0F;
    count += present ? 1.0F : 0.0F;
  }
  GPUSEG_HD void add(const BlockSum& column) {
    sum += column.sum;
    count += column.count;
  }
  GPUSEG_HD float mean() const { return sum / count; }
};

template <class T>
struct BlockMean {
  Values<T> values;
  Int3 origin, block;
  View<float> out;

  GPUSEG_HD void operator()(Int3 p) const {
    const Box box = Box{p * block, p * block + block}.moved(origin).clipped(Box::whole(values.voxels.size));
    BlockSum total;
    for (int x = box.low.x; x < box.high.x; ++x) {
      BlockSum column;
      for (int z = box.low.z; z < box.high.z; ++z) {
#ifdef __CUDA_ARCH__
#pragma unroll 1  // unrolled, it spills registers
#endif
        for (int y = box.low.y; y < box.high.y; ++y)
          column.add(values[{x, y, z}], values.present(values[{x, y, z}]));
      }
      total.add(column);
    }
    out[p] = total.mean();
  }
};

struct IntensityBetween {
  View<const u16> intensities;
  int low, high;

  GPUSEG_HD bool operator()(Int3 p) const {
    return static_cast<u32>(intensities[p] - low) <= static_cast<u32>(high - low);
  }
};

struct IntensityBin {
  View<const u16> intensities;

  GPUSEG_HD int operator()(Int3 p) const { return intensities[p] / IntensityHistogram::kBinWidth; }
};

/// The differences between the voxels `span` steps to either side along each axis.
GPUSEG_HD Int3 differences(View<const u16> intensities, Int3 p, int span = 1) {
  const auto along = [&](Int3 step) { return intensities.clamped(p + step) - intensities.clamped(p - step); };
  return {along({span, 0, 0}), along({0, span, 0}), along({0, 0, span})};
}

/// `differences` for the loops that visit every voxel, written so that every load is contiguous along x.
/// The difference along x is 0 at the ends of a row, and in the grid's first and last row.
GPUSEG_HD Int3 dense_differences(View<const u16> intensities, Int3 p) {
  const int span =
      (p.y == 0 && p.z == 0) || (p.y == intensities.size.y - 1 && p.z == intensities.size.z - 1) ? 0 : 1;
  const u16* row = intensities.row(p.y, p.z);
  const int along_x = (row + span)[p.x] - (row - span)[p.x];
  return {along_x * static_cast<int>(p.x > 0) * static_cast<int>(p.x < intensities.size.x - 1),
          intensities.row(p.y + 1, p.z)[p.x] - intensities.row(p.y - 1, p.z)[p.x],
          intensities.row(p.y, p.z + 1)[p.x] - intensities.row(p.y, p.z - 1)[p.x]};
}

/// A voxel on every `stride`-th row and slice, and its neighbours along one axis. Successive rows cycle
/// through the axes.
struct NoiseSample {
  Int3 at;
  int axis;
  Int3 step;

  GPUSEG_HD NoiseSample(Int3 p, int stride)
      : at(p * Int3{1, stride, stride}),
        axis((p.y + p.z) % 3),
        step{axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0} {}

  GPUSEG_HD int before(View<const u16> image) const { return image.clamped(at - step); }
  GPUSEG_HD int after(View<const u16> image) const { return image.clamped(at + step); }
};

/// The histogram bin of the absolute central difference at a NoiseSample.
struct DifferenceBin {
  View<const u16> intensities;
  MaskView region;
  int stride;

  GPUSEG_HD int operator()(Int3 p) const {
    const NoiseSample sample(p, stride);
    return region[sample.at]
               ? abs(sample.after(intensities) - sample.before(intensities)) / IntensityHistogram::kBinWidth
               : kNoBin;
  }
};

}  // namespace gpuseg
