// Functors behind priors.h. A local level is a normalised convolution: the weighted mean of a tissue's core.
#pragma once

#include "kernels/core/cooperative.h"
#include "kernels/tooth/priors.h"

namespace gpuseg {

/// Sums are volumes, one after another along z: for each tissue the total intensity of its core, and then the
/// core's total weight.
inline constexpr int kCoreSums = 2 * kToothLabels;

/// Sums blocks of 2×2×2 cells.
struct SumCores {
  View<const u8> cores;
  View<const u16> intensities;
  View<float> first;

  GPUSEG_HD void operator()(Int3 block) const {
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
    GPUSEG_UNROLL
    for (int k = 0; k < kCoreSums; ++k)
      (&first[block])[k * voxel_count(first.size)] =
          static_cast<float>(k < kToothLabels ? totals[k] : counts[k - kToothLabels]);
  }
};

/// One axis of a kernel with a narrow peak and long tails, so that the nearest core counts most.
struct SpreadSums {
  static constexpr int kRadius = 4;  // blocks
  View<const float> first;
  int axis;
  float* out;

  GPUSEG_HD void operator()(Int3 block) const {
    constexpr float kWeights[kRadius + 1] = {1, 0.45F, 0.08F, 0.02F, 0.008F};
    const i64 index = offset_of(block, first.size);
    const int stride = axis == 0 ? 1 : axis == 1 ? first.size.x : first.size.x * first.size.y;
    int steps[2 * kRadius + 1];
    GPUSEG_UNROLL
    for (int d = -kRadius; d <= kRadius; ++d)
      steps[d + kRadius] = (clamp(block[axis] + d, 0, first.size[axis] - 1) - block[axis]) * stride;
    for (i64 at = index; at < kCoreSums * voxel_count(first.size); at += voxel_count(first.size)) {
      float total = 0;
      GPUSEG_UNROLL
      for (int d = -kRadius; d <= kRadius; ++d)
        total = fmaf(kWeights[abs(d)], first[at + steps[d + kRadius]], total);
      out[at] = total;
    }
  }
};

/// The sums of the cores, spread along each axis in turn. They end in `first`.
struct SumAndSpreadCores {
  SumCores sum;
  float* spare;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& team) const {
    const View<float> other{spare, sum.first.size};
    team.for_each(other.size, SumCores{sum.cores, sum.intensities, other});
    GPUSEG_NO_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      team.for_each(other.size,
                    SpreadSums{axis == 1 ? sum.first : other, axis, axis == 1 ? spare : sum.first.data});
  }
};

struct MakePrior {
  View<const nn::Probabilities> probabilities;
  View<const float> first_sums;
  LevelRules rules;
  View<Prior<u16>> priors;

  GPUSEG_HD void operator()(Int3 p) const {
    using Lanes = Prior<u16>;
    constexpr float kTypicalWeight = 0.02F;  // in cells
    const nn::Blurred blurred(probabilities, p);
    const auto near = [&](int sum) {
      return (&first_sums[p / all_axes(2)])[sum * voxel_count(first_sums.size)];
    };
    Lanes prior{};
    GPUSEG_UNROLL
    for (int k = 0; k < kToothLabels; ++k) {
      const float typical = rules.typical.of[k];
      const float local = fmaf(kTypicalWeight, typical, near(k)) / (near(kToothLabels + k) + kTypicalWeight);
      const float level = local - typical > rules.min_excess.of[k] ? local : typical;
      prior.lanes[Lanes::kSharp + k] = static_cast<u16>(probabilities[p].of[k] * (Lanes::kCertain / 255));
      prior.lanes[Lanes::kBlurred + k] = blurred.of(k);
      prior.lanes[Lanes::kLevel + k] = static_cast<u16>(nearest_int(clamp(level, 0.0F, 65535.0F)));
    }
    priors[p] = prior;
  }
};

}  // namespace gpuseg
