// Sums the normal equations of one Gauss-Newton step in the affine alignment of two images.
//
// Each thread sums a few samples in a fixed order, and the host adds up those sums in a fixed order too. So
// every processor finds the same transform, bit for bit.
#pragma once

#include "kernels/image/warp.h"

namespace gpuseg {

/// A sample is a place in the fixed image, with that image's intensity there.
struct AlignmentSample {
  Float3 place;
  float intensity;
};

/// A step moves each sample's place p by D·(p, 1), for a matrix D of 3 × 4. The residual's derivative by D is
/// then the outer product of the gradient with (p, 1), so the products of two derivatives have only 6 × 10
/// values.
struct AlignmentSums {
  float products[6][10] = {};
  float with_residual[3][4] = {};
  float cost = 0;      // Tukey's biweight runs from 0 for a perfect sample to 1 for an outlier.
  float agreeing = 0;  // This many samples have under half of an outlier's residual.

  /// Returns the index of the product of two terms, in a list of the lower triangle's rows.
  GPUSEG_HD static constexpr int pair(int i, int j) { return max(i, j) * (max(i, j) + 1) / 2 + min(i, j); }

  GPUSEG_HD void add(Float3 place, Float3 gradient, float residual, float weight) {
    const float terms[4] = {place.x, place.y, place.z, 1};
    const float slopes[3] = {gradient.x, gradient.y, gradient.z};
    float squares[10];
    GPUSEG_UNROLL
    for (int k = 0; k < 16; ++k) squares[pair(k / 4, k % 4)] = terms[k / 4] * terms[k % 4];
    GPUSEG_UNROLL
    for (int i = 0; i < 3; ++i) {
      GPUSEG_UNROLL
      for (int k = 0; k < 4; ++k)
        with_residual[i][k] = fmaf(weight * slopes[i] * residual, terms[k], with_residual[i][k]);
      GPUSEG_UNROLL
      for (int j = 0; j <= i; ++j) {
        const float both = weight * slopes[i] * slopes[j];
        GPUSEG_UNROLL
        for (int k = 0; k < 10; ++k)
          products[pair(i, j)][k] = fmaf(both, squares[k], products[pair(i, j)][k]);
      }
    }
  }
};

/// Returns the sums of the row y of the samples, under the pose z. Residuals count in units of `outlier`.
struct SumAlignment {
  static constexpr int kRow = 32;
  View<const AlignmentSample> samples;
  View<const AffineMap> poses;  // Each pose leads from the samples' places to the moving image's voxels.
  View<const u16> moving;
  float outlier;  // A sample whose intensities differ by this much has no say.

  GPUSEG_HD AlignmentSums operator()(Int3 p) const {
    const AffineMap pose = poses[p.z];
    AlignmentSums sums;
    GPUSEG_NO_UNROLL
    for (int i = 0; i < kRow; ++i) {
      const AlignmentSample sample = samples[Int3{i, p.y, 0}];
      const Corners corners =
          Corners::around(clamp_position(pose.point(sample.place), moving.size), moving.size);
      float at[8];
      GPUSEG_UNROLL
      for (int k = 0; k < 8; ++k) at[k] = static_cast<float>(moving[corners.voxel(k)]);
      const auto blend = [](float low, float high, float share) { return fmaf(high - low, share, low); };
      const auto [x, y, z] = corners.share;
      const float rows[4] = {blend(at[0], at[1], x), blend(at[2], at[3], x), blend(at[4], at[5], x),
                             blend(at[6], at[7], x)};
      const float below = blend(rows[0], rows[1], y);
      const float above = blend(rows[2], rows[3], y);
      const Float3 slope{
          blend(blend(at[1] - at[0], at[3] - at[2], y), blend(at[5] - at[4], at[7] - at[6], y), z),
          blend(rows[1] - rows[0], rows[3] - rows[2], z), above - below};
      const float residual = (blend(below, above, z) - sample.intensity) / outlier;
      const float fit = max(1 - square(residual), 0.0F);
      sums.cost += 1 - fit * square(fit);
      sums.agreeing += fabsf(residual) < 0.5F ? 1.0F : 0.0F;
      const Float3 gradient{dot(slope, pose.axes[0]), dot(slope, pose.axes[1]), dot(slope, pose.axes[2])};
      sums.add(sample.place, gradient * (1 / outlier), residual, square(fit));
    }
    return sums;
  }
};

}  // namespace gpuseg
