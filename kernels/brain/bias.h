// The MRI bias field (intensity non-uniformity), a smooth gain that multiplies the image: its polynomial
// model and its correction. bias_fit.h estimates it.
#pragma once

#include "kernels/core/exact_math.h"
#include "kernels/image/values.h"

namespace gpuseg {

/// log₂ of the field, as a polynomial in coordinates that run from −1 to 1 across the grid.
struct BiasField {
  static constexpr int kDegree = 4;
  static constexpr int kTerms = (kDegree + 1) * (kDegree + 2) * (kDegree + 3) / 6;

  Float3 centre;
  Float3 scale;
  float coefficients[kTerms] = {};  // in the order of `powers_of`

  static BiasField flat(Int3 size) {
    return {to_float(size - all_axes(1)) * 0.5F, all_axes(2.0F) / to_float(size)};
  }

  /// The powers of x, y and z in a term. They fall, with that of x outermost.
  GPUSEG_HD static Int3 powers_of(int term) {
    for (int i = kDegree;; --i) {
      for (int j = kDegree - i; j >= 0; --j) {
        if (term <= kDegree - i - j) return {i, j, kDegree - i - j - term};
        term -= kDegree - i - j + 1;
      }
    }
  }

  GPUSEG_HD Float3 coordinates(Float3 p) const { return (p - centre) * scale; }

  /// The polynomial in x that the field is along a row.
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

  /// Horner's rule, with z innermost.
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

  /// The factor that removes the field from an intensity, limited to between ¼ and 4.
  GPUSEG_HD static float correction_for(float log2) {
    constexpr float kMaxLog2Gain = 2;  // bounds the damage of a failed fit
    return exact_exp2_of_negative(clamp_number(log2, -kMaxLog2Gain, kMaxLog2Gain));
  }
  GPUSEG_HD float correction(Int3 p) const { return correction_for(log2_at(p)); }
};

/// The least and the greatest log₂ of a field in a mask. Runs over every `kStride`-th voxel along each axis.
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

/// The field as a factor, on the whole grid. Outside the mask it is not fitted, and is 0.
struct FieldValue {
  BiasField field;

  GPUSEG_HD float operator()(Int3 p) const { return 1 / field.correction(p); }
};

/// The corrected scan in its own units, on the whole grid.
struct CorrectedValue {
  View<const u16> corrected;
  float low, step;

  GPUSEG_HD float operator()(Int3 p) const {
    const int intensity = corrected[p];
    return intensity > 0 ? fmaf(static_cast<float>(intensity - 1), step, low) : 0.0F;
  }
};

}  // namespace gpuseg
