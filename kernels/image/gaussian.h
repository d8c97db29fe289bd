// This file computes the weights of a separable Gaussian filter in fixed point.
#pragma once

#include "kernels/core/exact_math.h"
#include "kernels/core/position.h"

namespace gpuseg {

struct GaussianTaps {
  static constexpr int kMaxRadius = 4;
  /// A larger σ is clamped to this, since kMaxRadius would cut off too much of a wider Gaussian.
  static constexpr float kMaxSigma = 2;

  u16 radius = 0;
  u16 weights[kMaxRadius + 1] = {0xFFFF};  // The weights run from the centre outwards, in 65,536ths.

  /// Returns the taps for a standard deviation of `sigma` voxels.
  GPUSEG_HD static GaussianTaps of(float sigma) {
    // A σ below this gives no smoothing, since the neighbours would weigh under half a percent.
    constexpr float kMinSigma = 0.3F;
    constexpr float kTruncation = 2.5F;  // The filter ends this many standard deviations from its centre.
    constexpr int kWeightOne = 1 << 16;  // The weights sum to this value.
    GaussianTaps taps;
    if (!(sigma >= kMinSigma)) return taps;
    sigma = min(sigma, kMaxSigma);
    taps.radius = static_cast<u16>(clamp(nearest_int(kTruncation * sigma), 1, kMaxRadius));
    const auto gaussian = [&](int d) { return exact_exp(-0.5F * square(static_cast<float>(d) / sigma)); };
    float total = 0;
    for (int d = -taps.radius; d <= taps.radius; ++d) total += gaussian(d);
    int centre_weight = kWeightOne;
    GPUSEG_UNROLL
    for (int d = 1; d <= kMaxRadius; ++d) {
      taps.weights[d] =
          static_cast<u16>(d <= taps.radius ? nearest_int(kWeightOne * gaussian(d) / total) : 0);
      centre_weight -= 2 * taps.weights[d];
    }
    taps.weights[0] = static_cast<u16>(centre_weight);
    return taps;
  }

  /// Returns the value that a filtered sum starts from. It makes up for the truncation of the products, and
  /// keeps every result above 0.
  GPUSEG_HD u16 start() const { return max<u16>(radius, 1); }

  /// Adds to `sum` the weighted intensity of the voxel `d` steps from the centre. The high half of a product
  /// takes one instruction on a GPU, and one for 32 voxels on the CPU.
  template <class Sum>
  GPUSEG_HD Sum add(Sum sum, Sum intensity, int d) const {
#ifdef __CUDA_ARCH__
    Sum result;
    asm("mad.hi.u32 %0, %1, %2, %3;"
        : "=r"(result)
        : "r"(intensity), "r"(u32{weights[abs(d)]} << 16), "r"(sum));
    return result;
#else
    return static_cast<Sum>(sum + static_cast<u16>(u32{intensity} * weights[abs(d)] >> 16));
#endif
  }

  /// Returns the filtered intensity, where `intensity(d)` gives the voxel d steps from the centre. `kRadius`
  /// must be at least the filter's radius.
  template <int kRadius, class Intensity>
  GPUSEG_HD auto apply(const Intensity& intensity) const {
    auto sum = static_cast<decltype(intensity(0))>(start());
    GPUSEG_UNROLL
    for (int d = -kRadius; d <= kRadius; ++d) sum = add(sum, intensity(d), d);
    return sum;
  }
};

/// A 3D Gaussian filter is applied along z, then along x, and then along y.
struct Gaussian {
  GaussianTaps x, y, z;

  /// Returns the filter with a standard deviation of `sigma` voxels along each axis, up to
  /// GaussianTaps::kMaxSigma.
  GPUSEG_HD static Gaussian of(Float3 sigma) {
    return {GaussianTaps::of(sigma.x), GaussianTaps::of(sigma.y), GaussianTaps::of(sigma.z)};
  }
  GPUSEG_HD int radius() const { return max(x.radius, max(y.radius, z.radius)); }
};

}  // namespace gpuseg
