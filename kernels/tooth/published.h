// These functors belong to the plans that need no prior: the method of Wang et al. (2016), and that for
// specimens which the U-Net does not recognise.
#pragma once

#include "kernels/image/intensity_ops.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// This functor gives every voxel that it visits the same decision.
struct SetDecision {
  Decision decision;
  View<Decision> decisions;

  GPUSEG_HD void operator()(Int3 p) const { decisions[p] = decision; }
};

/// This functor maps the intensities from `black` to `white` linearly onto a byte.
struct ToByte {
  View<const u16> intensities;
  int black, white;

  GPUSEG_HD u8 operator()(Int3 p) const {
    return static_cast<u8>(clamp(255 * (intensities[p] - black) / max(white - black, 1), 0, 255));
  }
};

/// This functor bins the intensities of the voxels that lie on no edge, where blur mixes two materials.
struct FlatIntensityBin {
  static constexpr int kMaxRise = kMaxIntensity / 32;  // An edge rises by more than this over two voxels.
  View<const u16> intensities;

  GPUSEG_HD int operator()(Int3 p) const {
    const Int3 rise = dense_differences(intensities, p);
    const bool is_flat = max(abs(rise.x), max(abs(rise.y), abs(rise.z))) <= kMaxRise;
    return is_flat ? IntensityBin{intensities}(p) : kNoBin;
  }
};

/// This functor puts a full slice before, between and after a mask's slices. No path then leads from one of
/// them to the next, so that an operation in 3D treats each alone.
struct SeparateSlices {
  MaskView mask;

  GPUSEG_HD bool operator()(Int3 p) const { return p.z % 2 == 0 || mask[{p.x, p.y, p.z / 2}]; }
};

/// This functor undoes SeparateSlices.
struct JoinSlices {
  MaskView separated;

  GPUSEG_HD bool operator()(Int3 p) const { return separated[{p.x, p.y, 2 * p.z + 1}]; }
};

}  // namespace gpuseg
