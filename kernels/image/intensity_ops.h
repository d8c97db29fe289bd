// These functors implement the conversions, thresholds and noise estimates of intensity.h.
#pragma once

#include "kernels/image/intensity.h"

namespace gpuseg {

template <class T>
struct IsPresent {
  Values<T> values;
  Parameter<float> padding;

  GPUSEG_HD void load() {
    padding.load();
    values.decoding.padding = *padding;
  }
  GPUSEG_HD bool operator()(Int3 p) const { return values.decoding.present(values[p]); }
};

GPUSEG_HD u16 masked_intensity(u16 intensity) { return intensity; }
GPUSEG_HD u16 masked_intensity(u16 intensity, bool inside) { return inside ? max<u16>(intensity, 1) : 0; }

/// This functor converts the voxels of a box that starts at `origin` to intensities. When it runs over a
/// mask's words, the intensities are at least 1 inside the mask and 0 outside it.
template <class T>
struct ToIntensities {
  ScanIntensities source;
  Int3 origin;
  View<u16> out;

  GPUSEG_HD auto row(int y, int z) const {
    const View<const T> voxels{static_cast<const T*>(source.data), source.size};
    return
        [*this, from = voxels.row(origin.y + y, origin.z + z), to = &out[{0, y, z}]](Int3 p, auto... inside) {
          to[p.x] = masked_intensity(
              static_cast<u16>(source(from[clamp(origin.x + p.x, 0, source.size.x - 1)])), inside...);
        };
  }
};

struct IntensityFrom {
  View<const u16> intensities;
  Parameter<int> threshold;

  GPUSEG_HD void load() { threshold.load(); }
  GPUSEG_HD bool operator()(Int3 p) const { return intensities[p] >= *threshold; }
};

struct IntensityBin {
  View<const u16> intensities;

  GPUSEG_HD int operator()(Int3 p) const {
    return intensities[p] > 0 ? intensities[p] / kIntensityBinWidth : kNoBin;
  }
};

/// This functor bins the intensities in the middle slice of each group of `stride` slices.
struct SliceSampleBin {
  IntensityBin bin;
  int stride;

  GPUSEG_HD int operator()(Int3 p) const { return bin({p.x, p.y, p.z * stride + stride / 2}); }
};

/// Statistics are taken on every n-th row of every n-th slice. Returns the largest n that leaves enough
/// samples.
GPUSEG_HD int sampling_stride(Int3 size) {
  constexpr i64 kEnoughSamples = 1 << 18;
  int stride = 1;
  while (voxel_count(size) >= kEnoughSamples * square(stride + 1)) ++stride;
  return stride;
}

/// Returns the central differences at a voxel along x, y and z, with loads that are all contiguous along x.
/// The difference along x is 0 at the ends of a row, and in the grid's first and last rows.
GPUSEG_HD Int3 dense_differences(View<const u16> intensities, Int3 p) {
  const int span =
      (p.y == 0 && p.z == 0) || (p.y == intensities.size.y - 1 && p.z == intensities.size.z - 1) ? 0 : 1;
  const u16* row = intensities.row(p.y, p.z);
  const int along_x = (row + span)[p.x] - (row - span)[p.x];
  return {along_x * static_cast<int>(p.x > 0) * static_cast<int>(p.x < intensities.size.x - 1),
          intensities.row(p.y + 1, p.z)[p.x] - intensities.row(p.y - 1, p.z)[p.x],
          intensities.row(p.y, p.z + 1)[p.x] - intensities.row(p.y, p.z - 1)[p.x]};
}

/// A NoiseSample is a voxel on every `stride`-th row and slice, with its two neighbours along one axis.
/// Successive rows cycle through the three axes.
struct NoiseSample {
  Int3 at;
  int axis;
  Int3 step;

  GPUSEG_HD NoiseSample(Int3 p, int stride)
      : at(p * Int3{1, stride, stride}),
        axis((p.y + p.z) % 3),
        step{axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0} {}

  GPUSEG_HD int before(View<const u16> image) const {
    return image.row(at.y - step.y, at.z - step.z)[max(at.x - step.x, 0)];
  }
  GPUSEG_HD int after(View<const u16> image) const {
    return image.row(at.y + step.y, at.z + step.z)[min(at.x + step.x, image.size.x - 1)];
  }
};

/// This functor returns the histogram bin of the absolute central difference at a NoiseSample.
struct DifferenceBin {
  View<const u16> intensities;
  MaskView region;
  int stride = sampling_stride(intensities.size);

  GPUSEG_HD Int3 grid() const { return ceil_div(intensities.size, {1, stride, stride}); }
  GPUSEG_HD int operator()(Int3 p) const {
    const NoiseSample sample(p, stride);
    return region[sample.at]
               ? abs(sample.after(intensities) - sample.before(intensities)) / kIntensityBinWidth
               : kNoBin;
  }
};

/// This functor returns the quantile `share` of cumulative counts whose bins are `bin_width` units wide.
struct Quantile {
  const u32* counts;
  int bin_width;
  double share;

  GPUSEG_HD float operator()(Int3 /*p*/) const {
    return Histogram(counts).in_units(bin_width).quantile(share);
  }
};

/// Returns the quantile `share` of the bins `op(p)` over a grid. Each bin is `bin_width` units wide.
template <class Op>
Pending<float> quantile(Executor& executor, Int3 size, const Op& op, int bin_width, double share) {
  const Volume<u32> counts = cumulative_counts(executor, size, op);
  return evaluate(executor, Quantile{counts.data(), bin_width, share});
}

/// Returns the standard deviation of the noise, in intensities, from a histogram of DifferenceBin.
GPUSEG_HD float noise_of(Histogram differences) {
  // The median absolute difference of two standard normal variables is 0.6745·√2.
  constexpr float kMedianDifference = 0.9539F;
  return differences.in_units(kIntensityBinWidth).median() / kMedianDifference;
}

struct NoiseOfCounts {
  const u32* counts;

  GPUSEG_HD float operator()(Int3 /*p*/) const { return noise_of(Histogram(counts)); }
};

}  // namespace gpuseg
