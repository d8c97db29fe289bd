// Functors behind resample.h.
#pragma once

#include "kernels/core/view.h"
#include "kernels/image/grid_map.h"

namespace gpuseg {

struct Interpolate {
  View<const u16> intensities;
  GridMap map;

  GPUSEG_HD static float mix(float a, float b, float share) { return fmaf(b - a, share, a); }
  GPUSEG_HD u16 operator()(Int3 p) const {
    const Corners c = map.corners(p, intensities.size);
    const auto along_x = [&](int y, int z) {
      return mix(intensities[{c.low.x, y, z}], intensities[{c.high.x, y, z}], c.share.x);
    };
    const auto along_y = [&](int z) { return mix(along_x(c.low.y, z), along_x(c.high.y, z), c.share.y); };
    return static_cast<u16>(nearest_int(mix(along_y(c.low.z), along_y(c.high.z), c.share.z)));
  }
};

/// Averages along one axis over a window of `step` voxels, or interpolates linearly if that is under 1. The
/// result is 0 unless half of the window holds data. A call writes `kRun` voxels along x, which share their
/// weights; so `kRun` is 1 if the axis is x, and no more than the grid's width.
template <int kRun>
struct AverageAlong {
  View<const u16> intensities;
  int axis;
  float origin, step;
  View<u16> out;

  GPUSEG_HD void operator()(Int3 p) const {
    p.x = min(p.x * kRun, out.size.x - kRun);
    u16* averages = &out[p];
    const float width = max(step, 1.0F);
    const float begin = fmaf(static_cast<float>(p[axis]) + 0.5F, step, origin) - width / 2;
    const float end = begin + width;
    const i64 stride = axis == 0 ? 1 : axis == 1 ? intensities.size.x : slice_area(intensities.size);
    p[axis] = 0;
    const u16* line = &intensities[p];
    float sums[kRun] = {};
    float totals[kRun] = {};
    const int last = min(static_cast<int>(ceilf(end)), intensities.size[axis]);
    for (int i = max(static_cast<int>(begin), 0); i < last; ++i) {
      const float overlap = min(end, static_cast<float>(i + 1)) - max(begin, static_cast<float>(i));
      GPUSEG_INDEPENDENT
      for (int x = 0; x < kRun; ++x) {
        const auto intensity = static_cast<float>(line[i * stride + x]);
        sums[x] = fmaf(overlap, intensity, sums[x]);
        totals[x] = fmaf(overlap, min(intensity, 1.0F), totals[x]);
      }
    }
    GPUSEG_INDEPENDENT
    for (int x = 0; x < kRun; ++x)
      averages[x] =
          static_cast<u16>(2 * totals[x] >= width ? nearest_int(sums[x] / max(totals[x], 0.5F)) : 0);
  }
};

/// Resamples a mask along x alone.
struct NearestBit {
  MaskView mask;
  GridMap map;

  GPUSEG_HD bool operator()(Int3 p) const {
    return mask[{clamp(nearest_int(map(p)).x, 0, mask.size.x - 1), p.y, p.z}];
  }
};

/// Resamples a mask along y and z. Runs over the words of `out`.
struct NearestRow {
  MaskView mask;
  GridMap map;
  BitView<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    const Int3 row = clamp_into(nearest_int(map(w)), mask.size);
    out.words[w] = mask.words[{w.x, row.y, row.z}];
  }
};

/// Writes max(intensity, min_intensity) inside the mask and 0 outside. With null `intensities` it writes
/// `min_intensity`. Runs over the words of the mask.
template <class T>
struct MaskIntensities {
  View<const T> intensities;
  MaskView mask;
  T min_intensity;
  View<T> out;

  GPUSEG_HD void operator()(Int3 w) const {
    const u32 word = mask.words[w];
    const Int3 first{w.x * kWordBits, w.y, w.z};
    const T* in = intensities.data != nullptr ? &intensities[first] : nullptr;
    T* to = &out[first];
    for (int i = 0, count = min(kWordBits, out.size.x - first.x); i < count; ++i) {
      const T intensity = in != nullptr ? max(in[i], min_intensity) : min_intensity;
      to[i] = static_cast<T>(intensity * (word >> i & 1));
    }
  }
};

template <class T>
struct CopyBox {
  View<const T> from;
  Int3 from_origin;
  View<T> to;
  Int3 to_origin;

  GPUSEG_HD void operator()(Int3 p) const {
    (&to[to_origin + Int3{0, p.y, p.z}])[p.x] = (&from[from_origin + Int3{0, p.y, p.z}])[p.x];
  }
};

}  // namespace gpuseg
