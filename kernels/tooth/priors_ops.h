// Functors behind priors.h. A local level is a normalised convolution: the weighted mean of a tissue's core.
#pragma once

#include "kernels/core/masked_loops.h"
#include "kernels/tooth/priors.h"

namespace gpuseg {

/// For each tissue the total intensity of its core, and then the core's total weight.
struct alignas(16) CoreSums {
  static constexpr int kLanes = 12;
  float lanes[kLanes] = {};
};

/// Sums blocks of 2×2×2 cells.
struct SumCores {
  View<const u8> cores;
  View<const u16> intensities;

  GPUSEG_HD CoreSums operator()(Int3 block) const {
    int totals[kToothLabels] = {};
    int counts[kToothLabels] = {};
    GPUSEG_UNROLL
    for (int i = 0; i < 8; ++i) {
      const i64 cell = offset_of(block * 2 + Int3{i & 1, i >> 1 & 1, i >> 2}, cores.size);
      GPUSEG_UNROLL
      for (int k = 0; k < kToothLabels; ++k) {
        totals[k] += cores[cell] == k ? intensities[cell] : 0;
        counts[k] += cores[cell] == k ? 1 : 0;
      }
    }
    CoreSums sums;
    GPUSEG_UNROLL
    for (int k = 0; k < kToothLabels; ++k) {
      sums.lanes[k] = static_cast<float>(totals[k]);
      sums.lanes[kToothLabels + k] = static_cast<float>(counts[k]);
    }
    return sums;
  }
};

/// One axis of a kernel with a narrow peak and long tails, so that the nearest core counts most.
struct SpreadSums {
  static constexpr int kRadius = 4;  // blocks
  View<const CoreSums> sums;
  Int3 step;

  GPUSEG_HD CoreSums operator()(Int3 block) const {
    constexpr float kWeights[kRadius + 1] = {1, 0.45F, 0.08F, 0.02F, 0.008F};
    CoreSums total;
    GPUSEG_UNROLL
    for (int d = -kRadius; d <= kRadius; ++d) {
      const CoreSums& other = sums.clamped(block + step * d);
      GPUSEG_INDEPENDENT
      for (int i = 0; i < CoreSums::kLanes; ++i)
        total.lanes[i] = fmaf(kWeights[d < 0 ? -d : d], other.lanes[i], total.lanes[i]);
    }
    return total;
  }
};

struct MakePrior {
  View<const nn::Probabilities> probabilities;
  View<const CoreSums> sums;
  LevelRules rules;
  View<Prior<u16>> priors;

  GPUSEG_HD void operator()(Int3 p) const {
    using Lanes = Prior<u16>;
    constexpr float kTypicalWeight = 0.02F;  // in cells
    const nn::Blurred blurred(probabilities, p);
    const CoreSums& near = sums[p / all_axes(2)];
    Lanes prior{};
    GPUSEG_UNROLL
    for (int k = 0; k < kToothLabels; ++k) {
      const float typical = rules.typical.of[k];
      const float local =
          fmaf(kTypicalWeight, typical, near.lanes[k]) / (near.lanes[kToothLabels + k] + kTypicalWeight);
      const float level = local - typical > rules.min_excess.of[k] ? local : typical;
      prior.lanes[Lanes::kSharp + k] = static_cast<u16>(probabilities[p].of[k] * (Lanes::kCertain / 255));
      prior.lanes[Lanes::kBlurred + k] = blurred.of(k);
      prior.lanes[Lanes::kLevel + k] = static_cast<u16>(nearest_int(clamp(level, 0.0F, 65535.0F)));
    }
    priors[p] = prior;
  }
};

}  // namespace gpuseg
