// Functors that compute a brain classifier's features. Each feature is a byte volume, called a plane.
#pragma once

#include "kernels/brain/bias.h"
#include "kernels/brain/classify.h"
#include "kernels/core/loops.h"

namespace gpuseg {

/// Normalisation maps the mean intensities of the three tissues to these values. In a T1 scan the tissues are
/// CSF, grey matter and white matter. The value 0 is reserved for voxels outside the mask.
inline constexpr int kNormalisedDark = 48;
inline constexpr int kNormalisedMiddle = 128;
inline constexpr int kNormalisedBright = 192;

GPUSEG_HD u8 rounded_to_byte(int fixed_point) { return static_cast<u8>(min((fixed_point + 128) >> 8, 255)); }

/// Normalises an intensity with two straight lines that meet at the middle tissue's mean. The result is in
/// 8.8 fixed point, which means in 256ths.
struct Normalisation {
  float middle;
  float slope_below, slope_above;

  static Normalisation of(Float3 tissues) {
    return {tissues.y, (kNormalisedMiddle - kNormalisedDark) / (tissues.y - tissues.x),
            (kNormalisedBright - kNormalisedMiddle) / (tissues.z - tissues.y)};
  }
  GPUSEG_HD int operator()(int intensity) const {
    const float above = static_cast<float>(intensity) - middle;
    return nearest_int(
        256 * clamp_number(fmaf(above, above > 0 ? slope_above : slope_below, kNormalisedMiddle), 1, 255));
  }
};

/// Divides intensities by the bias field in place. It also writes their normalised values, both in 256ths and
/// rounded to bytes.
struct CorrectAndNormalise {
  View<u16> intensities;
  BiasField field;
  Normalisation normalisation;
  u16* normalised;
  u8* bytes;

  GPUSEG_HD auto row(int y, int z) const {
    const i64 first = offset_of({0, y, z}, intensities.size);
    return [along = field.along_row(y, z), normalise = normalisation, own = intensities.data + first,
            fine = normalised + first, coarse = bytes + first](Int3 p, bool inside) {
      const int corrected =
          clamp(nearest_int(static_cast<float>(own[p.x]) * BiasField::correction_for(along(p.x))), 1,
                kMaxIntensity);
      const int level = normalise(corrected) & -int{inside};
      own[p.x] = static_cast<u16>(corrected & -int{inside});
      fine[p.x] = static_cast<u16>(level);
      coarse[p.x] = rounded_to_byte(level);
    };
  }
};

struct RoundToByte {
  View<const u16> fixed_point;

  GPUSEG_HD u8 operator()(Int3 p) const { return rounded_to_byte(fixed_point[p]); }
};

/// Receives the output of a smoothing filter in 256ths, and stores it rounded to bytes.
struct StoreRounded {
  View<u8> plane;

  GPUSEG_HD auto row(int y, int z) const {
    return [bytes = &plane[{0, y, z}]](int x, int fixed_point) { bytes[x] = rounded_to_byte(fixed_point); };
  }
};

/// Returns a voxel's position along one axis of the world, scaled to run from 0 to 255 across the brain.
struct PositionPlane {
  Float3 gradient;
  float offset;

  GPUSEG_HD u8 operator()(Int3 p) const {
    return static_cast<u8>(clamp(nearest_int(dot(to_float(p), gradient) + offset), 0, 255));
  }
};

/// Collects the classifier inputs of a list of voxels. It returns input `p.x` of the list's voxel `p.y`.
struct GatherInputs {
  View<const Input> inputs;
  View<const int> voxels;
  Int3 size;

  GPUSEG_HD u8 operator()(Int3 p) const { return inputs[p.x].at(voxels[p.y], size); }
};

struct ByteBin {
  View<const u8> bytes;

  GPUSEG_HD int operator()(Int3 p) const { return bytes[p] > 0 ? bytes[p] : kNoBin; }
};

}  // namespace gpuseg
