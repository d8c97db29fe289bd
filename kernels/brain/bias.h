// The MRI bias field (intensity non-uniformity), a smooth gain that multiplies the image: its polynomial
// model, its correction, and the sums from which host/brain/bias_fit.cpp estimates it.
#pragma once

#include "kernels/brain/priors.h"
#include "kernels/core/exact_math.h"
#include "kernels/image/intensity_ops.h"

namespace gpuseg {

/// log₂ of the field, as a polynomial in coordinates that run from −1 to 1 across the grid.
struct BiasField {
  static constexpr int kDegree = 4;
  static constexpr int kTerms = (kDegree + 1) * (kDegree + 2) * (kDegree + 3) / 6;

  Float3 centre;
  Float3 scale;
  float coefficients[kTerms] = {};  // in the order of `each_term`

  static BiasField flat(Int3 size) {
    return {to_float(size - all_axes(1)) * 0.5F, all_axes(2.0F) / to_float(size)};
  }

  /// Calls `visit(powers)` for each term.
  template <class Visit>
  static void each_term(const Visit& visit) {
    for (int i = kDegree; i >= 0; --i) {
      for (int j = kDegree - i; j >= 0; --j) {
        for (int k = kDegree - i - j; k >= 0; --k) visit(Int3{i, j, k});
      }
    }
  }

  GPUSEG_HD Float3 coordinates(Float3 p) const { return (p - centre) * scale; }

  /// Horner's rule with x outermost, so that all but four steps are the same along a row.
  GPUSEG_HD float log2_at(Int3 p) const {
    const Float3 u = coordinates(to_float(p));
    int term = 0;
    float in_x = 0;
    GPUSEG_UNROLL
    for (int i = 0; i <= kDegree; ++i) {
      float in_y = 0;
      GPUSEG_UNROLL
      for (int j = 0; j <= kDegree; ++j) {
        if (j > i) continue;
        float in_z = 0;
        GPUSEG_UNROLL
        for (int k = 0; k <= kDegree; ++k) {
          if (k <= j) in_z = fmaf(in_z, u.z, coefficients[term++]);
        }
        in_y = fmaf(in_y, u.y, in_z);
      }
      in_x = fmaf(in_x, u.x, in_y);
    }
    return in_x;
  }

  /// The factor that removes the field from an intensity, limited to between ¼ and 4.
  GPUSEG_HD float correction(Int3 p) const {
    constexpr float kMaxLog2Gain = 2;  // bounds the damage of a failed fit
    return exact_exp2(-clamp(log2_at(p), -kMaxLog2Gain, kMaxLog2Gain));
  }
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

/// Divides intensities by the field. Intensity 0, outside the mask, stays 0.
struct CorrectBias {
  View<const u16> intensities;
  BiasField field;

  GPUSEG_HD u16 operator()(Int3 p) const {
    const int corrected =
        clamp(nearest_int(static_cast<float>(intensities[p]) * field.correction(p)), 1, kMaxIntensity);
    return static_cast<u16>(intensities[p] > 0 ? corrected : 0);
  }
};

/// The field as a factor, on the whole grid. Outside the mask it is not fitted, and is 0.
struct FieldValue {
  MaskView mask;
  Int3 origin;
  BiasField field;

  GPUSEG_HD float operator()(Int3 p) const {
    return within(p - origin, mask.size) && mask[p - origin] ? 1 / field.correction(p - origin) : 0.0F;
  }
};

/// The corrected scan in its own units, on the whole grid.
struct CorrectedValue {
  View<const u16> corrected;
  Int3 origin;
  float low, step;

  GPUSEG_HD float operator()(Int3 p) const {
    const int intensity = within(p - origin, corrected.size) ? corrected[p - origin] : 0;
    return intensity > 0 ? fmaf(static_cast<float>(intensity - 1), step, low) : 0.0F;
  }
};

/// The roughness of a sample near the brain's surface, which keeps it out of the fit.
inline constexpr u16 kMaxRoughness = 65535;

/// One voxel of a lattice, a few millimetres apart, to which the field is fitted.
struct alignas(8) BiasSample {
  u16 intensity;  // 0 outside the brain
  u16 roughness;  // the mean difference from the six neighbours, in 65,536ths of the intensity
  u8 priors[4] = {255, 255, 255};  // of CSF, cortex and white matter
};

struct TakeSamples {
  View<const u16> intensities;
  MaskView mask;
  MaskView interior;  // samples outside it get kMaxRoughness
  Int3 stride;
  PriorsView priors;  // may be empty

  GPUSEG_HD u16 roughness(Int3 p, int intensity) const {
    if (!interior[p]) return kMaxRoughness;
    const auto both_ways = [&](Int3 d) {
      return abs(intensities.clamped(p + d) - intensity) + abs(intensities.clamped(p - d) - intensity);
    };
    const auto sum = static_cast<float>(both_ways({1, 0, 0}) + both_ways({0, 1, 0}) + both_ways({0, 0, 1}));
    return static_cast<u16>(min(sum * (65536.0F / 6) / static_cast<float>(intensity), 65535.0F));
  }
  GPUSEG_HD BiasSample operator()(Int3 sample) const {
    const Int3 p = sample * stride;
    const u16 intensity = intensities[p];
    if (!mask[p] || intensity == 0) return {0, 0};
    if (priors.cells.data == nullptr) return {intensity, roughness(p, intensity)};
    const PriorsView::Values prior = priors[p];
    const auto byte = [](float value) { return static_cast<u8>(min(nearest_int(value), 255)); };
    return {intensity,
            roughness(p, intensity),
            {byte(prior.of[kCsf] + prior.of[kVentricles]), byte(prior.of[kCortex]), byte(prior.of[kWhite])}};
  }
};

struct RoughnessBin {
  View<const BiasSample> samples;

  GPUSEG_HD int operator()(Int3 p) const {
    return samples[p].intensity > 0 && samples[p].roughness < kMaxRoughness
               ? samples[p].roughness / IntensityHistogram::kBinWidth
               : kNoBin;
  }
};

/// The samples that are smooth enough to lie inside one tissue, and their values after correction by `field`.
struct FlatSamples {
  View<const BiasSample> samples;
  Int3 stride;
  int max_roughness;
  BiasField field;

  GPUSEG_HD bool has(Int3 p) const {
    return samples[p].intensity > 0 && samples[p].roughness <= max_roughness;
  }
  GPUSEG_HD float corrected_log2(Int3 p) const {
    return exact_log2(static_cast<float>(samples[p].intensity)) - field.log2_at(p * stride);
  }
};

struct CorrectedSampleBin {
  FlatSamples flat;

  GPUSEG_HD int operator()(Int3 p) const {
    if (!flat.has(p)) return kNoBin;
    return static_cast<int>(min<float>(exact_exp2(flat.corrected_log2(p)), kMaxIntensity)) /
           IntensityHistogram::kBinWidth;
  }
};

/// One histogram holds, side by side, the samples that the priors surely take for CSF, cortex and white
/// matter.
struct SureSampleBin {
  static constexpr int kBinsPerTissue = 1024;
  static constexpr int kBinWidth = 65536 / kBinsPerTissue;
  CorrectedSampleBin bin;

  GPUSEG_HD int operator()(Int3 p) const {
    const u8* prior = bin.flat.samples[p].priors;
    // The cortex is thin, so few of its cells are pure.
    const int tissue = prior[0] > 225 ? 0 : prior[1] > 190 ? 1 : prior[2] > 235 ? 2 : kNoBin;
    if (tissue == kNoBin || !bin.flat.has(p)) return kNoBin;
    return tissue * kBinsPerTissue + bin(p) * IntensityHistogram::kBinWidth / kBinWidth;
  }
};

/// The Gaussian of a tissue's corrected log₂ intensities: its mean (`centre`) and standard deviation
/// (`width`).
struct TissueGaussian {
  float centre = 0;
  float width = 1;
};

/// Σw, Σw·r and Σw·r² over one cell's samples, for grey and for white matter. w is a sample's weight and r
/// its residual from the tissue's centre.
struct ResidualSums {
  float weight[2] = {};
  float residual[2] = {};
  float squares[2] = {};
};

/// The expectation step of the fit. One thread sums a cell in a fixed order, so the floating-point sums are
/// the same on every processor.
struct SumResiduals {
  static constexpr int kCellSide = 4;  // samples
  FlatSamples flat;
  TissueGaussian tissues[2];
  enum Weights {
    kEnvelope,    // ignore the tissues, and fit the samples' upper envelope to the first tissue's centre
    kPriors,      // by the priors alone, since the field still confuses the intensities
    kPosteriors,  // by the priors and the tissues' Gaussians
  } mode;

  GPUSEG_HD void weigh(float value, const BiasSample& sample, float (&weights)[2]) const {
    constexpr float kBelowEnvelopeWeight = 0.04F;  // the weight of a darker sample
    constexpr float kOutlierLikelihood = 0.1F;     // of neither tissue; each Gaussian peaks at 1
    if (mode == kEnvelope) {
      weights[0] = value > tissues[0].centre ? 1 : kBelowEnvelopeWeight;
      weights[1] = 0;
      return;
    }
    for (int t = 0; t < 2; ++t) weights[t] = square(square(static_cast<float>(sample.priors[t + 1]) / 255));
    if (mode == kPriors) return;
    for (int t = 0; t < 2; ++t)
      weights[t] *= exact_exp(-0.5F * square((value - tissues[t].centre) / tissues[t].width));
    const float total = weights[0] + weights[1] + kOutlierLikelihood;
    for (float& weight : weights) weight /= total;
  }

  GPUSEG_HD void add(Int3 p, ResidualSums& sums) const {
    constexpr float kMaxResidual = 0.6F;  // log₂; dark CSF must not drag the envelope down
    float weights[2];
    const float value = flat.corrected_log2(p);
    weigh(value, flat.samples[p], weights);
    for (int t = 0; t < 2; ++t) {
      const float residual = clamp(value - tissues[t].centre, -kMaxResidual, kMaxResidual);
      sums.weight[t] += weights[t];
      sums.residual[t] += weights[t] * residual;
      sums.squares[t] += weights[t] * square(residual);
    }
  }

  GPUSEG_HD ResidualSums operator()(Int3 cell) const {
    ResidualSums sums;
    for (int i = 0; i < kCellSide * kCellSide * kCellSide; ++i) {
      const Int3 p = cell * kCellSide + position_of(i, all_axes(kCellSide));
      if (within(p, flat.samples.size) && flat.has(p)) add(p, sums);
    }
    return sums;
  }
};

}  // namespace gpuseg
