// A Hessian sheet filter, which finds the floors of thin dark valleys in dentine. A crack is such a valley
// even when it is narrower than a voxel. Lengths are in the voxel's shortest sides.
#pragma once

#include "kernels/image/grid_map.h"
#include "kernels/tooth/canals.h"

namespace gpuseg {

GPUSEG_HD Int3 unit_step(int axis) { return {axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0}; }

/// The scale at which valleys are sought.
struct ValleyScale {
  /// Smoothing by this σ brings a crack of half a voxel out of a noisy scan, and keeps cracks apart that lie
  /// five voxels from each other.
  static constexpr float kSigma = 1.5F;
  static constexpr float kStep = 2;      // The derivatives compare voxels that lie this far apart.
  static constexpr float kFlank = 3.5F;  // A valley's depth is measured against points this far to each side.
  static constexpr int kReach = 4;       // The filter reads this many voxels to each side.

  Float3 sides;  // The voxel's sides.
  Int3 steps;    // These many voxels along each axis are about kStep long.
};

/// A point on the floor of a valley. A valley has one point in each line of voxels along the axis that
/// crosses it most steeply.
struct ValleyPoint {
  Int3 voxel;
  Float3 normal;     // The unit vector across the valley, which may point either way.
  float offset = 0;  // The floor lies this many voxels from the voxel's centre, along that axis.
  float depth = 0;   // How much darker the floor is than the darker of its flanks, or 0 if it is no valley.
  float shade = 0;   // The mean intensity of the floor and the two flanks, which falls as a gap widens.

  /// Returns the axis whose lines of voxels cross the valley most steeply.
  GPUSEG_HD int axis(Float3 sides) const {
    const Float3 slopes = normal * normal * sides * sides;
    return slopes.x == largest(slopes) ? 0 : slopes.y == largest(slopes) ? 1 : 2;
  }
  /// Returns where the floor lies, in voxels.
  GPUSEG_HD Float3 floor(Float3 sides) const {
    Float3 position = to_float(voxel);
    position[axis(sides)] += offset;
    return position;
  }
};

/// Bins how much darker or brighter sampled voxels of a region are than their flanks along an axis.
struct ValleyNoiseBin {
  static constexpr int kStride = 2;
  static constexpr int kBinWidth = 4;
  View<const u16> image;
  MaskView region;
  ValleyScale scale;

  GPUSEG_HD int operator()(Int3 p) const {
    const NoiseSample sample(p, kStride);
    if (!region[sample.at]) return kNoBin;
    const Int3 step = sample.step * scale.steps * 2;
    const int twice =
        image.clamped(sample.at + step) + image.clamped(sample.at - step) - 2 * image[sample.at];
    return min(abs(twice) / (2 * kBinWidth), kHistogramBins - 1);
  }
};

/// Returns how much darker a voxel is than the darker of the two that lie `offset` before and after it in
/// memory.
GPUSEG_HD int dip_at(const u16* centre, int offset) {
  return min<int>(centre[offset], centre[-offset]) - centre[0];
}

/// Whether a voxel is the floor of a dip along some axis. This cheap test spares most voxels the Hessian. The
/// voxel must lie kReach from the first and the last slice.
struct MayBeValley {
  View<const u16> image;
  Int3 steps;
  int min_dip;  // The voxels that lie two steps away must be brighter by this much.

  GPUSEG_HD bool operator()(Int3 p) const {
    const u16* centre = &image[p];
    const auto dips = [&](int next, int step) {
      return all_bits_if(dip_at(centre, next) >= 0) & all_bits_if(dip_at(centre, 2 * step * next) > min_dip);
    };
    return (dips(1, steps.x) | dips(image.size.x, steps.y) | dips(image.size.x * image.size.y, steps.z)) != 0;
  }
};

/// Measures the valley at each voxel of a list. The voxels must lie kReach from the grid's border.
struct MeasureValley {
  View<const Int3> voxels;
  View<const u16> image;
  MaskView dentine;
  ValleyScale scale;

  GPUSEG_HD float intensity_at(Float3 position) const {
    const Corners corners = Corners::around(position, image.size);
    float sum = 0;
    GPUSEG_UNROLL
    for (int i = 0; i < 8; ++i)
      sum = fmaf(corners.weight(i), static_cast<float>(image[corners.voxel(i)]), sum);
    return sum;
  }

  GPUSEG_HD ValleyPoint operator()(Int3 index) const {
    // A sheet curves along itself by less than this share of its curvature across. A tube curves alike both
    // ways.
    constexpr float kMaxRoundness = 0.5F;
    const Int3 p = voxels[index];
    const Hessian hessian =
        Hessian::at(image, p, all_axes(1.0F) / (scale.sides * to_float(scale.steps)), scale.steps);
    if (!(largest(hessian.diagonal) > 0)) return {};
    ValleyPoint point{p, hessian.sheet_normal()};
    const Int3 next = unit_step(point.axis(scale.sides));
    const int before = image[p - next] - image[p];
    const int after = image[p + next] - image[p];
    if (before <= 0 || after < 0) return {};
    if (hessian.middle_eigenvalue_exceeds(kMaxRoundness * dot(point.normal, hessian.times(point.normal))))
      return {};
    const Float3 across = point.normal / scale.sides * ValleyScale::kFlank;
    if (!dentine[p + nearest_int(across)] || !dentine[p - nearest_int(across)]) return {};
    point.offset = static_cast<float>(before - after) / static_cast<float>(2 * (before + after));
    const Float3 floor = point.floor(scale.sides);
    const Float3 profile{intensity_at(floor - across), static_cast<float>(image[p]),
                         intensity_at(floor + across)};
    point.depth = min(profile.x, profile.z) - profile.y;
    point.shade = (profile.x + profile.y + profile.z) / 3;
    return point;
  }
};

/// Whether a voxel is darker by `min_depth` than both the voxels that lie kReach away along some axis. The
/// voxel must lie kReach from the first and the last slice.
struct InValley {
  static constexpr int kReach = 3;
  View<const u16> image;
  int min_depth;

  GPUSEG_HD bool operator()(Int3 p) const {
    const auto dip = [&](int next) { return dip_at(&image[p], kReach * next); };
    return max(dip(1), max(dip(image.size.x), dip(image.size.x * image.size.y))) > min_depth;
  }
};

/// Whether a voxel of a valley lies in a dark sheet, such as a crack or an isthmus, and not in a tube.
struct InDarkSheet {
  View<const u16> image;
  Float3 per_length;

  GPUSEG_HD bool operator()(Int3 p) const {
    constexpr float kMaxRoundness =
        0.25F;  // The middle eigenvalue is half of the trace in a tube, and 0 in a sheet.
    const Hessian hessian = Hessian::at(image, p, per_length);
    return hessian.trace() > 0 && !hessian.middle_eigenvalue_exceeds(kMaxRoundness * hessian.trace());
  }
};

}  // namespace gpuseg
