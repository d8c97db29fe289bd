// The samples to which the bias field is fitted, and the expectation step over them. They lie on a lattice a
// few millimetres apart, and are stored cell by cell, a cell being 4×4×4 of them.
#pragma once

#include "kernels/brain/bias.h"
#include "kernels/brain/priors.h"
#include "kernels/core/cooperative.h"
#include "kernels/image/intensity.h"

namespace gpuseg::bias {

inline constexpr int kCellSide = 4;
inline constexpr int kCellSamples = kCellSide * kCellSide * kCellSide;

/// The roughness of a sample near the brain's surface, which keeps it out of the fit.
inline constexpr int kMaxRoughness = 65535;

/// Each is one word, so that the CPU loads them as vectors.
struct Sample {
  u32 bits;

  GPUSEG_HD static Sample of(int intensity, int cortex, int white) {
    return {static_cast<u32>(intensity | cortex << 16) | static_cast<u32>(white) << 24};
  }
  /// 0 outside the brain.
  GPUSEG_HD int intensity() const { return static_cast<int>(bits & 0xFFFF); }
  /// Of the cortex or of white matter, from 0 to 255.
  GPUSEG_HD int prior(int tissue) const { return static_cast<int>(bits >> (16 + 8 * tissue) & 255); }
};
struct Traits {
  int bits;

  /// The mean difference from the six neighbours, in 65,536ths of the intensity.
  GPUSEG_HD int roughness() const { return bits & 0xFFFF; }
  /// CSF, cortex or white matter, counted from 0, if the priors are sure of one; or else negative.
  GPUSEG_HD int sure_tissue() const { return bits >> 16; }
};

/// Volumes of samples have a row for each cell.
struct Lattice {
  Int3 cells;
  Int3 stride;  // in voxels

  GPUSEG_HD Int3 rows() const { return {kCellSamples, cells.x * cells.y, cells.z}; }
  GPUSEG_HD static Int3 in_cell(int sample) { return {sample & 3, sample >> 2 & 3, sample >> 4}; }
  /// The voxel of a position of `rows`.
  GPUSEG_HD Int3 voxel(Int3 at) const {
    return (Int3{at.y % cells.x, at.y / cells.x, at.z} * kCellSide + in_cell(at.x)) * stride;
  }
  GPUSEG_HD Float3 centre_of(Int3 cell) const {
    return (to_float(cell * kCellSide) + all_axes((kCellSide - 1) / 2.0F)) * to_float(stride);
  }
};

/// Runs over the lattice.
struct TakeSamples {
  View<const u16> intensities;
  MaskView mask;
  MaskView interior;  // samples outside it get kMaxRoughness
  PriorsView priors;  // may be empty
  Lattice lattice;
  View<Sample> samples;
  View<Traits> traits;

  GPUSEG_HD int roughness(Int3 p, int intensity) const {
    if (!interior[p]) return kMaxRoughness;
    const auto both_ways = [&](Int3 d) {
      return abs(intensities.clamped(p + d) - intensity) + abs(intensities.clamped(p - d) - intensity);
    };
    const auto sum = static_cast<float>(both_ways({1, 0, 0}) + both_ways({0, 1, 0}) + both_ways({0, 0, 1}));
    return static_cast<int>(min<float>(sum * (65536.0F / 6) / static_cast<float>(intensity), kMaxRoughness));
  }
  GPUSEG_HD void operator()(Int3 node) const {
    const Int3 p = node * lattice.stride;
    const Int3 at{(node.x & 3) + (node.y & 3) * 4 + (node.z & 3) * 16,
                  (node.y >> 2) * lattice.cells.x + (node.x >> 2), node.z >> 2};
    if (!within(p, mask.size) || !mask[p]) {
      samples[at] = {0};
      traits[at] = {-1};
      return;
    }
    Int3 prior = all_axes(255);
    if (priors.cells.data != nullptr) {
      const PriorsView::Values values = priors[p];
      prior =
          min(nearest_int({values.of[kCsf] + values.of[kVentricles], values.of[kCortex], values.of[kWhite]}),
              prior);
    }
    // The cortex is thin, so few of its cells are pure.
    const int sure = prior.x > 225 ? 0 : prior.y > 190 ? 1 : prior.z > 235 ? 2 : -1;
    samples[at] = Sample::of(intensities[p], prior.y, prior.z);
    traits[at] = {sure * 0x10000 + roughness(p, intensities[p])};
  }
};

struct RoughnessBin {
  View<const Traits> traits;

  GPUSEG_HD int operator()(Int3 at) const {
    return traits[at].roughness() < kMaxRoughness ? traits[at].roughness() / kIntensityBinWidth : kNoBin;
  }
};

/// Keeps the samples that are smooth enough to lie inside one tissue, and marks the cells that have any.
struct KeepFlatSamples {
  View<const Sample> samples;
  View<const Traits> traits;
  int max_roughness;
  View<Sample> flat;

  GPUSEG_HD bool operator()(Int3 at) const {
    flat[at] = {samples[at].bits & all_bits_if(traits[at].roughness() <= max_roughness)};
    return flat[at].bits != 0;
  }
};

/// The bin of a sample's corrected intensity. With priors, one histogram holds side by side the samples that
/// they surely take for CSF, cortex and white matter.
struct CorrectedSampleBin {
  static constexpr int kBinsPerTissue = 1024;
  static constexpr int kTissueBinWidth = 65536 / kBinsPerTissue;
  View<const Sample> samples;
  View<const Traits> traits;
  bool by_tissue;
  Lattice lattice;
  BiasField field;

  GPUSEG_HD auto row(int y, int z) const {
    return [*this, first = lattice.voxel({0, y, z}), own = &samples[{0, y, z}],
            kinds = &traits[{0, y, z}]](Int3 at) {
      const int intensity = own[at.x].intensity();
      if (kOnGpu && intensity == 0) return kNoBin;
      const float correction = field.correction(first + Lattice::in_cell(at.x) * lattice.stride);
      const auto corrected =
          static_cast<int>(min<float>(static_cast<float>(intensity) * correction, kMaxIntensity));
      const int of_tissue =
          max(kinds[at.x].sure_tissue() * kBinsPerTissue + corrected / kTissueBinWidth, kNoBin);
      return choose(all_bits_if(by_tissue), of_tissue, corrected / kIntensityBinWidth | -int{intensity == 0});
    };
  }
};

/// The Gaussian of a tissue's corrected log₂ intensities: its mean (`centre`) and standard deviation
/// (`width`).
struct TissueGaussian {
  float centre = 0;
  float width = 1;
};

/// Σw, Σw·r and Σw·r² over one cell's samples, for grey and for white matter. w is a sample's weight and r
/// its residual from the tissue's centre. They are in fixed point, so the order of the samples does not
/// matter.
struct alignas(8) ResidualSums {
  static constexpr float kOne = 1 << 22;
  enum Kind { kWeights = 0, kResiduals = 2, kSquares = 4, kCount = 6 };
  int of[kCount] = {};

  GPUSEG_HD float value(int index) const { return static_cast<float>(of[index]) / kOne; }
};

enum class Weights {
  kEnvelope,    // ignore the tissues, and fit the samples' upper envelope to the first tissue's centre
  kPriors,      // by the priors alone, since the field still confuses the intensities
  kPosteriors,  // by the priors and the tissues' Gaussians
};

/// What the fit has found so far.
struct alignas(16) Estimate {
  BiasField field;
  TissueGaussian tissues[2];
};

/// The expectation step of the fit.
struct SumResiduals {
  View<const Sample> flat;
  MaskView has_flat;  // a bit for each sample
  Lattice lattice;
  Weights mode;
  const Estimate* estimate;
  View<ResidualSums> cells;

  GPUSEG_HD bool has_samples(int cell) const {
    return (has_flat.words[i64{2} * cell] | has_flat.words[i64{2} * cell + 1]) != 0;
  }

  template <Weights kMode>
  GPUSEG_HD static void weigh(const Estimate& now, float value, Sample sample, float (&weights)[2]) {
    constexpr float kBelowEnvelopeWeight = 0.04F;  // the weight of a darker sample
    constexpr float kOutlierLikelihood = 0.1F;     // of neither tissue; each Gaussian peaks at 1
    constexpr float kMaxExponent = 60;
    if constexpr (kMode == Weights::kEnvelope) {
      weights[0] = value > now.tissues[0].centre ? 1 : kBelowEnvelopeWeight;
      weights[1] = 0;
    } else {
      GPUSEG_UNROLL
      for (int t = 0; t < 2; ++t) {
        weights[t] = square(square(static_cast<float>(sample.prior(t)) * (1.0F / 255)));
        const float exponent =
            square(value - now.tissues[t].centre) * (0.5F * kLog2E / square(now.tissues[t].width));
        if (kMode == Weights::kPosteriors) weights[t] *= exact_exp2_of_negative(min(exponent, kMaxExponent));
      }
    }
    if constexpr (kMode == Weights::kPosteriors) {
      const float share = 1 / (weights[0] + weights[1] + kOutlierLikelihood);
      weights[0] *= share, weights[1] *= share;
    }
  }

  template <Weights kMode>
  GPUSEG_HD static void add(const Estimate& now, Sample sample, Int3 voxel, ResidualSums& sums) {
    constexpr float kMaxResidual = 0.6F;  // log₂; dark CSF must not drag the envelope down
    float weights[2];
    const float value = exact_log2(static_cast<float>(max(sample.intensity(), 1))) - now.field.log2_at(voxel);
    weigh<kMode>(now, value, sample, weights);
    GPUSEG_UNROLL
    for (int t = 0; t < 2; ++t) {
      const float weight = weights[t] * (sample.bits != 0 ? ResidualSums::kOne : 0);
      const float residual = clamp_number(value - now.tissues[t].centre, -kMaxResidual, kMaxResidual);
      sums.of[ResidualSums::kWeights + t] += nearest_int(weight);
      sums.of[ResidualSums::kResiduals + t] += nearest_int(weight * residual);
      sums.of[ResidualSums::kSquares + t] += nearest_int(weight * residual * residual);
    }
  }

  /// Calls `use` with the mode as a constant.
  template <class Use>
  GPUSEG_COOPERATIVE void with_mode(const Use& use) const {
    using enum Weights;
    mode == kEnvelope ? use(std::integral_constant<Weights, kEnvelope>())
    : mode == kPriors ? use(std::integral_constant<Weights, kPriors>())
                      : use(std::integral_constant<Weights, kPosteriors>());
  }

#ifndef __CUDACC__
  /// The CPU's way, with a cell's samples in its vectors. bias_fit.cu has a GPU's.
  void operator()(Int3 cell) const {
    const auto index = static_cast<int>(offset_of(cell, cells.size));
    ResidualSums sums;
    const auto sum = [&](auto constant) {
      const Estimate now = *estimate;
      const Sample* samples = flat.data + i64{index} * kCellSamples;
      for (int i = 0; i < kCellSamples; ++i)
        add<constant>(now, samples[i], (cell * kCellSide + Lattice::in_cell(i)) * lattice.stride, sums);
    };
    if (has_samples(index)) with_mode(sum);
    cells[index] = sums;
  }
#endif
};

#ifndef __CUDACC__
inline void sum_residuals(cpu::CooperativeGrid& team, const SumResiduals& step) {
  team.for_each(step.cells.size, step);
}
#endif

}  // namespace gpuseg::bias
