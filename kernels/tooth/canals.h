// Hessian-based tube detection. It finds canals so thin that blur leaves them brighter than the pulp's
// threshold, and tells them from cracks.
#pragma once

#include "kernels/core/loops.h"
#include "kernels/image/intensity_ops.h"

namespace gpuseg {

/// The second derivatives of an image, by central differences.
struct Hessian {
  Float3 diagonal;
  Float3 mixed;  // The mixed derivatives, in the order yz, xz, xy.

  /// Computes the derivatives per unit of length from voxels that lie `steps` apart, where `per_length` is
  /// the inverse of those steps' lengths. The voxel must be at least a step from the grid's border.
  GPUSEG_HD static Hessian at(View<const u16> image, Int3 p, Float3 per_length, Int3 steps = all_axes(1)) {
    const u16* centre = &image[p];
    const int x = steps.x;
    const int y = steps.y * image.size.x;
    const int z = steps.z * image.size.x * image.size.y;
    const auto along = [&](int step) {
      return static_cast<float>(centre[step] + centre[-step] - 2 * centre[0]);
    };
    const auto across = [&](int a, int b) { return (along(a + b) - along(a - b)) / 4; };
    const auto [sx, sy, sz] = per_length;
    return {Float3{along(x), along(y), along(z)} * per_length * per_length,
            Float3{across(y, z), across(x, z), across(x, y)} * Float3{sy * sz, sx * sz, sx * sy}};
  }

  GPUSEG_HD float trace() const { return diagonal.x + diagonal.y + diagonal.z; }

  GPUSEG_HD Float3 times(Float3 v) const {
    return diagonal * v + Float3{mixed.z * v.y + mixed.y * v.z, mixed.z * v.x + mixed.x * v.z,
                                 mixed.y * v.x + mixed.x * v.y};
  }

  /// Returns the unit eigenvector of the highest eigenvalue, which is the normal of a dark sheet. That
  /// eigenvalue must be positive. The matrix is shifted so that no eigenvalue is negative, and then squared
  /// until the highest dominates.
  GPUSEG_HD Float3 sheet_normal() const {
    constexpr int kSquarings = 5;
    const float scale = 1 / sqrtf(dot(diagonal, diagonal) + 2 * dot(mixed, mixed));
    Hessian power{diagonal * scale + all_axes(1.0F), mixed * scale};
    GPUSEG_UNROLL
    for (int i = 0; i < kSquarings; ++i) {
      const Float3 x = power.times({power.diagonal.x, power.mixed.z, power.mixed.y});
      const Float3 y = power.times({power.mixed.z, power.diagonal.y, power.mixed.x});
      const Float3 z = power.times({power.mixed.y, power.mixed.x, power.diagonal.z});
      power = {{x.x, y.y, z.z}, {y.z, x.z, x.y}};
    }
    const float most = largest(power.diagonal);
    const Float3 column = power.times(power.diagonal.x == most   ? Float3{1, 0, 0}
                                      : power.diagonal.y == most ? Float3{0, 1, 0}
                                                                 : Float3{0, 0, 1});
    return column * (1 / length(column));
  }

  /// Whether the middle eigenvalue exceeds `limit`. That eigenvalue is large in a dark tube, and 0 in a dark
  /// sheet. The eigenvalues are real, so Descartes' rule of signs counts those of H − limit·I that are
  /// positive.
  GPUSEG_HD bool middle_eigenvalue_exceeds(float limit) const {
    const Float3 d = diagonal - all_axes(limit);
    const float first = d.x + d.y + d.z;
    const float second = d.x * d.y + d.y * d.z + d.z * d.x - dot(mixed, mixed);
    const float third = d.x * d.y * d.z + 2 * mixed.x * mixed.y * mixed.z - dot(d, mixed * mixed);
    // The characteristic polynomial's coefficients are 1, −first, second and −third.
    return int{first > 0} + int{(first > 0) == (second > 0)} + int{(second > 0) == (third > 0)} >= 2;
  }
};

/// Bins the size of the second difference per unit of length, at sampled voxels of a region. Unlike the first
/// difference, it shows noise and texture but not a slow change of intensity.
struct CurvatureBin {
  static constexpr int kStride = 2;
  View<const u16> image;
  MaskView region;
  Float3 per_length;

  GPUSEG_HD int operator()(Int3 p) const {
    const NoiseSample sample(p, kStride);
    if (!region[sample.at]) return kNoBin;
    const auto difference =
        static_cast<float>(sample.after(image) + sample.before(image) - 2 * image[sample.at]);
    return min(nearest_int(fabsf(difference) * square(per_length[sample.axis])), kHistogramBins - 1);
  }
};

}  // namespace gpuseg
