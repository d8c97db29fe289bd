// Functors that compute a brain classifier's features. Each feature is a byte volume, called a plane.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

/// The normalised intensities of the three tissues' means: CSF, grey and white matter in a T1 scan. 0 is kept
/// for voxels outside the mask.
inline constexpr int kNormalisedDark = 48;
inline constexpr int kNormalisedMiddle = 128;
inline constexpr int kNormalisedBright = 192;

/// Piecewise-linear intensity normalisation: two lines that meet at the middle tissue. The result is in 8.8
/// fixed point.
struct Normalise {
  View<const u16> intensities;
  float middle;
  float slope_below, slope_above;

  GPUSEG_HD u16 operator()(Int3 p) const {
    const float above = static_cast<float>(intensities[p]) - middle;
    const float normalised = fmaf(above, above > 0 ? slope_above : slope_below, kNormalisedMiddle);
    const int fixed_point = nearest_int(256 * clamp(normalised, 1.0F, 255.0F));
    return static_cast<u16>(intensities[p] > 0 ? fixed_point : 0);
  }
};

/// Rounds 8.8 fixed-point values to bytes.
struct RoundToPlane {
  View<const u16> fixed_point;
  View<u8> plane;

  GPUSEG_HD void operator()(Int3 p) const {
    plane[p] = static_cast<u8>(min((fixed_point[p] + 128) >> 8, 255));
  }
};

/// A voxel's place along one direction of the world, from 0 to 255 across the brain.
struct PositionPlane {
  Float3 gradient;
  float offset;
  View<u8> plane;

  GPUSEG_HD void operator()(Int3 p) const {
    plane[p] = static_cast<u8>(clamp(nearest_int(dot(to_float(p), gradient) + offset), 0, 255));
  }
};

/// Collects the classifier inputs of a list of voxels. Runs over inputs × voxels.
struct GatherInputs {
  const u8* planes;
  View<const i64> taps;
  View<const int> voxels;

  GPUSEG_HD u8 operator()(Int3 p) const { return planes[voxels[p.y] + taps[p.x]]; }
};

struct ByteBin {
  View<const u8> bytes;

  GPUSEG_HD int operator()(Int3 p) const { return bytes[p] > 0 ? bytes[p] : kNoBin; }
};

}  // namespace gpuseg
