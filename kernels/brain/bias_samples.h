// This file takes the samples to which the bias field is fitted, and runs the expectation step over them. The
// samples lie on a lattice a few millimetres apart, and are stored in blocks of 4×4×4.
#pragma once

#include "kernels/brain/bias.h"
#include "kernels/brain/priors.h"
#include "kernels/core/cooperative.h"
#include "kernels/image/intensity.h"

namespace gpuseg::bias {

inline constexpr int kBlockSide = 4;
inline constexpr int kBlockSamples = kBlockSide * kBlockSide * kBlockSide;

/// A sample near the brain's surface gets this roughness, which keeps it out of the fit.
inline constexpr int kMaxRoughness = 65535;

/// A Sample packs an intensity and two priors into one word, so that the CPU can load samples as vectors.
struct Sample {
  u32 bits;

  GPUSEG_HD static Sample of(int intensity, int cortex, int white) {
    return {static_cast<u32>(intensity | cortex << 16) | static_cast<u32>(white) << 24};
  }
  /// Returns the sample's intensity, which is 0 outside the brain.
  GPUSEG_HD int intensity() const { return static_cast<int>(bits & 0xFFFF); }
  /// Returns the prior probability of cortex (tissue 0) or white matter (tissue 1), from 0 to 255.
  GPUSEG_HD int prior(int tissue) const { return static_cast<int>(bits >> (16 + 8 * tissue) & 255); }
};
struct Traits {
  int bits;

  /// Returns the sample's mean absolute difference from its six neighbours, in 65,536ths of its intensity.
  GPUSEG_HD int roughness() const { return bits & 0xFFFF; }
  /// Returns 0, 1 or 2 if the priors are sure that the sample is CSF, cortex or white matter, and otherwise a
  /// negative number.
  GPUSEG_HD int sure_tissue() const { return bits >> 16; }
};

/// A Lattice places the samples in the scan. A volume of samples has one row for each block of the lattice.
struct Lattice {
  Int3 blocks;
  Int3 stride;  // Neighbouring samples lie this many voxels apart.

  GPUSEG_HD Int3 rows() const { return {kBlockSamples, blocks.x * blocks.y, blocks.z}; }
  GPUSEG_HD static Int3 in_block(int sample) { return {sample & 3, sample >> 2 & 3, sample >> 4}; }
  /// Returns the scan's voxel for a position in a volume of samples.
  GPUSEG_HD Int3 voxel(Int3 at) const {
    return (Int3{at.y % blocks.x, at.y / blocks.x, at.z} * kBlockSide + in_block(at.x)) * stride;
  }
  GPUSEG_HD Float3 centre_of(Int3 block) const {
    return (to_float(block * kBlockSide) + all_axes((kBlockSide - 1) / 2.0F)) * to_float(stride);
  }
};

/// This functor runs over the lattice's nodes, and stores each sample with its traits.
struct TakeSamples {
  View<const u16> intensities;
  MaskView mask;
  MaskView interior;  // Samples outside this mask get kMaxRoughness.
  PriorsView priors;  // The priors are the U-Net's tissue probabilities, and may be empty.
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
                  (node.y >> 2) * lattice.blocks.x + (node.x >> 2), node.z >> 2};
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
    // The cortex has the lowest limit, because it is thin and few of the U-Net's voxels hold cortex alone.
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

/// This functor keeps the samples that are smooth enough to lie inside one tissue, and returns whether it
/// kept each.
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

/// This functor returns the bin of a sample's corrected intensity. With priors, the histogram has three
/// parts, for the samples that are surely CSF, cortex and white matter.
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
      const float correction = field.correction(first + Lattice::in_block(at.x) * lattice.stride);
      const auto corrected =
          static_cast<int>(min<float>(static_cast<float>(intensity) * correction, kMaxIntensity));
      const int of_tissue =
          max(kinds[at.x].sure_tissue() * kBinsPerTissue + corrected / kTissueBinWidth, kNoBin);
      return choose(all_bits_if(by_tissue), of_tissue, corrected / kIntensityBinWidth | -int{intensity == 0});
    };
  }
};

/// A TissueGaussian has the mean (`centre`) and the standard deviation (`width`) of the log₂ of a tissue's
/// corrected intensities.
struct TissueGaussian {
  float centre = 0;
  float width = 1;
};

/// ResidualSums holds Σw, Σw·r and Σw·r² over one block's samples, for grey and for white matter. Here w is a
/// sample's weight, and r is its residual from the tissue's centre. The sums are in fixed point, so the order
/// of the samples does not matter.
struct alignas(8) ResidualSums {
  static constexpr float kOne = 1 << 22;
  enum Kind { kWeights = 0, kResiduals = 2, kSquares = 4, kCount = 6 };
  int of[kCount] = {};

  GPUSEG_HD float value(int index) const { return static_cast<float>(of[index]) / kOne; }
};

enum class Weights {
  kEnvelope,    // The samples' upper envelope is fitted to the first tissue's centre.
  kPriors,      // Only the priors weigh the samples, as the field still confuses the intensities.
  kPosteriors,  // The priors and the tissues' Gaussians together weigh the samples.
};

/// An Estimate holds the field and the Gaussians of grey and white matter that the fit has found so far.
struct alignas(16) Estimate {
  BiasField field;
  TissueGaussian tissues[2];
};

/// This functor is the fit's expectation step, which sums the weighted residuals of each block of samples.
struct SumResiduals {
  View<const Sample> flat;
  MaskView has_flat;  // This mask has a set bit for each sample that the fit uses.
  Lattice lattice;
  Weights mode;
  const Estimate* estimate;
  View<ResidualSums> blocks;

  GPUSEG_HD bool has_samples(int block) const {
    return (has_flat.words[i64{2} * block] | has_flat.words[i64{2} * block + 1]) != 0;
  }

  template <Weights kMode>
  GPUSEG_HD static void weigh(const Estimate& now, float value, Sample sample, float (&weights)[2]) {
    // In the fit to the samples' upper envelope, a sample below the envelope has this weight, and one above
    // it has 1.
    constexpr float kBelowEnvelopeWeight = 0.04F;
    // A sample has this likelihood of being neither grey nor white matter, on a scale where each tissue's
    // Gaussian peaks at 1.
    constexpr float kOutlierLikelihood = 0.1F;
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
      weights[0] *= share;
      weights[1] *= share;
    }
  }

  template <Weights kMode>
  GPUSEG_HD static void add(const Estimate& now, Sample sample, Int3 voxel, ResidualSums& sums) {
    // Residuals are clamped to this log₂, so that dark CSF cannot drag the envelope down.
    constexpr float kMaxResidual = 0.6F;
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

  /// Calls `use` with the mode of weighting as a compile-time constant.
  template <class Use>
  GPUSEG_COOPERATIVE void with_mode(const Use& use) const {
    using enum Weights;
    if (mode == kEnvelope) return use(std::integral_constant<Weights, kEnvelope>());
    if (mode == kPriors) return use(std::integral_constant<Weights, kPriors>());
    use(std::integral_constant<Weights, kPosteriors>());
  }

#ifndef __CUDACC__
  /// Sums one block on the CPU, with its samples in vectors. The GPU's version is in bias_fit.cu.
  void operator()(Int3 block) const {
    const auto index = static_cast<int>(offset_of(block, blocks.size));
    ResidualSums sums;
    const auto sum = [&](auto constant) {
      const Estimate now = *estimate;
      const Sample* samples = flat.data + i64{index} * kBlockSamples;
      for (int i = 0; i < kBlockSamples; ++i)
        add<constant>(now, samples[i], (block * kBlockSide + Lattice::in_block(i)) * lattice.stride, sums);
    };
    if (has_samples(index)) with_mode(sum);
    blocks[index] = sums;
  }
#endif
};

#ifndef __CUDACC__
inline void sum_residuals(cpu::CooperativeGrid& threads, const SumResiduals& step) {
  threads.for_each(step.blocks.size, step);
}
#endif

}  // namespace gpuseg::bias
