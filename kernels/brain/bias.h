// An MRI scan's bias field (intensity non-uniformity) is a smooth gain that multiplies the image. This file
// models the field as a polynomial and corrects for it, and bias_fit.h estimates it.
#pragma once

#include "kernels/core/exact_math.h"
#include "kernels/image/values.h"
#include "kernels/image/warp.h"

namespace gpuseg {

/// A BiasField is the log₂ of the gain, as a polynomial in coordinates that run from −1 to 1 across the grid.
struct BiasField {
  static constexpr int kDegree = 4;
  static constexpr int kTerms = (kDegree + 1) * (kDegree + 2) * (kDegree + 3) / 6;

  Float3 centre;
  Float3 scale;
  float coefficients[kTerms] = {};  // The coefficients come in the order of `powers_of`.

  static BiasField flat(Int3 size) {
    return {to_float(size - all_axes(1)) * 0.5F, all_axes(2.0F) / to_float(size)};
  }

  /// Returns the powers of x, y and z in a term. The terms are sorted by falling power of x, then y, then z.
  GPUSEG_HD static Int3 powers_of(int term) {
    for (int i = kDegree;; --i) {
      for (int j = kDegree - i; j >= 0; --j) {
        if (term <= kDegree - i - j) return {i, j, kDegree - i - j - term};
        term -= kDegree - i - j + 1;
      }
    }
  }

  GPUSEG_HD Float3 coordinates(Float3 p) const { return (p - centre) * scale; }

  /// A Row is the polynomial in x to which the field reduces along one row of the grid.
  struct Row {
    float centre, scale;
    float coefficients[kDegree + 1];

    GPUSEG_HD float operator()(int x) const {
      const float u = (static_cast<float>(x) - centre) * scale;
      float sum = coefficients[0];
      GPUSEG_UNROLL
      for (int i = 1; i <= kDegree; ++i) sum = fmaf(sum, u, coefficients[i]);
      return sum;
    }
  };

  /// Reduces the field to one row by Horner's rule, with z innermost.
  GPUSEG_HD Row along_row(int y, int z) const {
    const Float3 u = coordinates(to_float({0, y, z}));
    Row row{centre.x, scale.x, {}};
    int term = 0;
    GPUSEG_UNROLL
    for (int i = 0; i <= kDegree; ++i) {
      GPUSEG_UNROLL
      for (int j = 0; j <= kDegree; ++j) {
        if (j > i) continue;
        float in_z = coefficients[term++];
        GPUSEG_UNROLL
        for (int k = 1; k <= kDegree; ++k) {
          if (k <= j) in_z = fmaf(in_z, u.z, coefficients[term++]);
        }
        row.coefficients[i] = j == 0 ? in_z : fmaf(row.coefficients[i], u.y, in_z);
      }
    }
    return row;
  }
  GPUSEG_HD float log2_at(Int3 p) const { return along_row(p.y, p.z)(p.x); }

  /// Returns the factor that removes the field from an intensity, clamped to between ¼ and 4.
  GPUSEG_HD static float correction_for(float log2) {
    // The log₂ of the gain is clamped to plus or minus this, which bounds the damage that a failed fit can
    // do.
    constexpr float kMaxLog2Gain = 2;
    return exact_exp2_of_negative(clamp_number(log2, -kMaxLog2Gain, kMaxLog2Gain));
  }
  GPUSEG_HD float correction(Int3 p) const { return correction_for(log2_at(p)); }
};

/// This functor finds the least and the greatest log₂ of a field in a mask. It runs over every `kStride`-th
/// voxel along each axis.
struct FieldRange {
  static constexpr int kStride = 2;
  struct Result {
    float low = INFINITY;
    float high = -INFINITY;

    GPUSEG_HD void merge(const Result& other) {
      low = min(low, other.low);
      high = max(high, other.high);
    }
  };
  MaskView mask;
  BiasField field;

  GPUSEG_HD void operator()(Int3 p, Result& range) const {
    if (!mask[p * kStride]) return;
    const float value = field.log2_at(p * kStride);
    range.merge({value, value});
  }
};

/// This functor returns the field's gain at a voxel, or 0 outside the mask, where it is not
/// fitted.
struct FieldValue {
  BiasField field;

  GPUSEG_HD float operator()(Int3 p) const { return 1 / field.correction(p); }
};

/// This functor returns the corrected value at a voxel, in the scan's own units.
struct CorrectedValue {
  View<const u16> corrected;
  float low, step;

  GPUSEG_HD float operator()(Int3 p) const {
    const int intensity = corrected[p];
    return intensity > 0 ? fmaf(static_cast<float>(intensity - 1), step, low) : 0.0F;
  }
};

/// This functor divides any voxel of a scan by the field. A polynomial runs wild beyond the brain, so the
/// field is held to the brain's box and to the range that it has in the brain. A voxel without data becomes
/// 0.
template <class T>
struct CorrectedHead {
  Values<T> values;
  AffineMap to_brain;
  Int3 extent;
  BiasField field;
  FieldRange::Result range;
  float zero;  // The scan has this value where there is no signal.

  GPUSEG_HD float operator()(Int3 p) const {
    const float value = values[p];
    const float log2 = field.log2_at(clamp_into(nearest_int(to_brain(p)), extent));
    const float gain = BiasField::correction_for(clamp(log2, range.low, range.high));
    return values.decoding.present(value) ? fmaf(value - zero, gain, zero) : 0.0F;
  }
};

}  // namespace gpuseg
