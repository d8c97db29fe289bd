// Functors behind resample.h.
#pragma once

#include "kernels/core/view.h"

namespace gpuseg {

/// Finds where the centre of a voxel of one grid lies on another that covers the same field.
struct GridMap {
  Float3 scale;

  static GridMap between(Int3 from, Int3 to) { return {to_float(to) / to_float(from)}; }
  GPUSEG_HD Float3 operator()(Int3 p) const {
    return (to_float(p) + all_axes(0.5F)) * scale - all_axes(0.5F);
  }
};

struct Interpolate {
  View<const u16> intensities;
  GridMap map;

  GPUSEG_HD static float mix(float a, float b, float share) { return fmaf(b - a, share, a); }
  GPUSEG_HD u16 operator()(Int3 p) const {
    const Float3 at = map(p);
    const Float3 whole{floorf(at.x), floorf(at.y), floorf(at.z)};
    const Int3 low = nearest_int(whole);
    const Float3 share = at - whole;
    const auto along_x = [&](int dy, int dz) {
      const u16* row = intensities.row(low.y + dy, low.z + dz);
      return mix(row[max(low.x, 0)], row[min(low.x + 1, intensities.size.x - 1)], share.x);
    };
    return static_cast<u16>(nearest_int(mix(mix(along_x(0, 0), along_x(1, 0), share.y),
                                            mix(along_x(0, 1), along_x(1, 1), share.y), share.z)));
  }
};

struct NearestBit {
  MaskView mask;
  GridMap map;

  GPUSEG_HD bool operator()(Int3 p) const { return mask[clamp_into(nearest_int(map(p)), mask.size)]; }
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

struct CopyBox {
  View<const u8> from;
  Int3 from_origin;
  View<u8> to;
  Int3 to_origin;

  GPUSEG_HD void operator()(Int3 p) const {
    (&to[to_origin + Int3{0, p.y, p.z}])[p.x] = (&from[from_origin + Int3{0, p.y, p.z}])[p.x];
  }
};

}  // namespace gpuseg
