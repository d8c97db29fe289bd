// Separable Gaussian smoothing of 16-bit intensities, in fixed point. Beyond the grid the nearest voxel
// repeats.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

struct GaussianTaps {
  static constexpr int kMaxRadius = 4;
  static constexpr float kMaxSigma = 2;  // beyond it, the radius would cut off too much of the Gaussian

  int radius = 0;
  u16 weights[kMaxRadius + 1] = {};  // in 65,536ths, from the centre outwards

  /// `sigma` is in voxels.
  static GaussianTaps of(float sigma);

  /// One tap's part of the sum: the high half of a 16-bit product, a single instruction for 32 voxels.
  GPUSEG_HD static u16 part(u16 intensity, u16 weight) {
    return static_cast<u16>(u32{intensity} * weight >> 16);
  }

  /// `intensity(d)` is the voxel d steps from the centre. Adding the radius makes up for the truncated
  /// products.
  template <class Intensity>
  GPUSEG_HD u16 apply(const Intensity& intensity) const {
    if (radius == 0) return intensity(0);
    auto sum = static_cast<u16>(part(intensity(0), weights[0]) + radius);
    GPUSEG_UNROLL
    for (int d = 1; d <= kMaxRadius; ++d) {
      if (d <= radius) sum += part(intensity(-d), weights[d]) + part(intensity(d), weights[d]);
    }
    return sum;
  }
};

/// The brightest intensity that can be smoothed without overflow.
inline constexpr int kMaxIntensity = 65520;

/// `sigma` is in voxels along each axis, at most GaussianTaps::kMaxSigma.
Volume<u16> smooth(const Volume<u16>& in, Float3 sigma);

struct Smoothing {
  View<const u16> in;
  View<u16> out;
  GaussianTaps x, y, z;  // applied along z, then y, then x
};

namespace cuda {
void smooth(const Stream& stream, const Smoothing& job);
}

}  // namespace gpuseg
