// Fits a polynomial to log₂ of the field by expectation-maximisation (EM), so that grey and white matter are
// each as uniform as possible. It is one team program, so a GPU takes every step without the host.
//
// A fit that starts from classes by intensity swaps them where the field is strong. So it starts from the
// network's priors or, without those, from a linear field through the upper envelope of the samples.
#pragma once

#include "kernels/brain/bias_fit.h"
#include "kernels/brain/bias_solve.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/morphology.h"

namespace gpuseg::bias {

/// Sums over the cells after the last step, in fixed point.
struct SumCells {
  static constexpr double kOne = 1 << 28;
  struct Result {
    i64 cells = 0, logs = 0, squares = 0;  // log₂ of the field, where there is tissue
    i64 white_cells = 0, excess = 0;       // how far white matter's mean varies, beyond what noise explains

    GPUSEG_HD void merge(const Result& o) {
      *this = {cells + o.cells, logs + o.logs, squares + o.squares, white_cells + o.white_cells,
               excess + o.excess};
    }
  };
  View<const ResidualSums> sums;
  Lattice lattice;
  const Estimate* estimate;

  GPUSEG_HD void operator()(Int3 p, Result& result) const {
    constexpr float kMinWhiteWeight = 12;  // of 64 samples
    constexpr float kMaxLog2 = 16;
    const auto fixed = [](double value) { return static_cast<i64>(rint(value * kOne)); };
    const ResidualSums cell = sums[p];
    const double white = cell.value(ResidualSums::kWeights + 1);
    if (cell.value(ResidualSums::kWeights) + white < 0.5) return;
    const double log2 =
        clamp(estimate->field.log2_at(nearest_int(lattice.centre_of(p))), -kMaxLog2, kMaxLog2);
    result.merge({1, fixed(log2), fixed(square(log2))});
    if (white < kMinWhiteWeight) return;
    const double mean = cell.value(ResidualSums::kResiduals + 1) / white;
    const double variance = cell.value(ResidualSums::kSquares + 1) / white - square(mean);
    result.merge({0, 0, 0, 1, fixed(square(mean) - variance / (white - 1))});
  }
};

struct FitField {
  TakeSamples take;
  int surface_margin;            // in voxels; with 0 the interior is the mask
  BitView<u32> interior, spare;  // for any other
  View<Sample> flat;
  BitView<u32> has_flat;
  View<ResidualSums> cells;
  double* moments[3];  // after each axis
  Estimate* estimate;  // it starts flat
  BiasFit* out;        // zeroed; it stays so if the priors show no T1 contrast

  struct Stage {
    Weights mode;
    int degree, iterations;
  };

  GPUSEG_HD bool has_priors() const { return take.priors.cells.data != nullptr; }

  /// The last has no iterations.
  GPUSEG_HD Stage stage(int index) const {
    using enum Weights;
    if (has_priors())
      return index == 0 ? Stage{kPriors, 3, 2} : Stage{kPosteriors, 4, index < 3 ? index + 1 : 0};
    return index == 0 ? Stage{kEnvelope, 1, 3}
                      : Stage{kPosteriors, index + 1,
                              index < 3    ? 3
                              : index == 3 ? 4
                                           : 0};
  }

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& team) const {
    sample(team);
    GPUSEG_NO_UNROLL
    for (int index = 0;; ++index) {
      const Stage now = stage(index);
      const float variation = now.iterations == 0 ? finish(team) : 0;
      const CorrectedSampleBin bin{take.samples, take.traits, has_priors(), take.lattice,
                                   Estimate(*estimate).field};
      const bool goes_on = team.histogram(take.samples.size, bin, [&](auto block, Histogram counts) {
        return take_tissues(block, counts, now, variation);
      });
      if (!goes_on) return;
      GPUSEG_NO_UNROLL
      for (int i = 0; i < now.iterations; ++i) step(team, now);
    }
  }

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void sample(CooperativeGrid& team) const {
    constexpr double kFlatShare = 0.5;            // of the samples; the rest lie on edges between tissues
    constexpr double kFlatShareWithPriors = 0.8;  // which keep most edges out already
    if (surface_margin > 0) erode_unless_thin(team, take.mask, surface_margin, interior, spare);
    team.for_each(take.lattice.cells * kCellSide, take);
    const FindQuantile<Int3, RoughnessBin> limit{
        flat.size, {take.traits}, kIntensityBinWidth, has_priors() ? kFlatShareWithPriors : kFlatShare};
    team.select(flat.size, KeepFlatSamples{take.samples, take.traits, static_cast<int>(limit(team)), flat},
                has_flat);
  }

  /// The medians of the samples that the priors are sure of. Returns whether they have the order of a T1
  /// scan.
  GPUSEG_HD static bool sure_medians(Histogram counts, TissueIntensities& found) {
    constexpr int kMinSamples = 20;
    constexpr float kMinStep = 0.04F;  // between two tissues, as a share of white matter's intensity
    constexpr double kOneDeviation = 0.3413;
    GPUSEG_UNROLL
    for (int t = 0; t < 3; ++t) {
      const Histogram own =
          counts.part(t, CorrectedSampleBin::kBinsPerTissue).in_units(CorrectedSampleBin::kTissueBinWidth);
      if (own.total() < kMinSamples) return false;
      found.means[t] = own.median();
      found.deviations[t] = (own.quantile(0.5 + kOneDeviation) - own.quantile(0.5 - kOneDeviation)) / 2;
    }
    return min(found.means.y - found.means.x, found.means.z - found.means.y) >= kMinStep * found.means.z;
  }

  /// Starts a stage from the corrected intensities, or ends the fit. Returns whether it goes on.
  template <class Block>
  GPUSEG_COOPERATIVE bool take_tissues(Block block, Histogram counts, Stage now, float variation) const {
    counts = counts.in_units(kIntensityBinWidth);
    if (now.mode == Weights::kEnvelope) {
      block.for_each(1, [&](int) {
        estimate->tissues[0] = {exact_log2(max(counts.quantile(0.8), 1.0F)), 0.2F};
      });
      return true;
    }
    TissueIntensities found{{}, {}, variation};
    if (!has_priors()) {
      found = MixtureFit::of(block, counts);
    } else if (!sure_medians(counts, found)) {
      return false;
    }
    block.for_each(2, [&](int t) {
      const float mean = max(t == 0 ? found.means.y : found.means.z, 1.0F);
      const float deviation = t == 0 ? found.deviations.y : found.deviations.z;
      estimate->tissues[t] = {exact_log2(mean), max(kLog2E * deviation / mean, kMinDeviation)};
      if (t == 0 && now.iterations == 0) *out = {estimate->field, found, has_priors() ? 1 : 0};
    });
    return now.iterations > 0;
  }

  /// One EM iteration.
  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void step(CooperativeGrid& team, Stage now) const {
    const Int3 size = cells.size;
    sum_residuals(team, SumResiduals{flat, has_flat, take.lattice, now.mode, estimate, cells});
    const auto along = [&]<class T>(const T* in, Int3 shape, int axis) {
      team.for_each({shape.x, 1, shape.z},
                    SumPowers<T>{{in, shape}, axis, take.lattice, estimate, moments[2 - axis]});
    };
    along(&cells.data->of[0], {ResidualSums::kCount * size.x * size.y, size.z, 1}, 2);
    along(moments[0], {ResidualSums::kCount * size.x, size.y, kPowers}, 1);
    along(moments[1], {ResidualSums::kCount, size.x, square(kPowers)}, 0);
    team.alone([&](auto block) {
      NormalEquations::improve(block, moments[2], now.degree, now.mode, has_priors(), *estimate);
    });
  }

  /// Shifts log₂ of the field to a mean of 0, and drops a field that is no larger than the fit's own error.
  /// Returns how far white matter's corrected intensity varies between cells, as a share of that intensity.
  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE float finish(CooperativeGrid& team) const {
    constexpr double kNegligible = 0.006;  // root mean square in log₂: 0.4%
    const SumCells::Result sums = team.reduce(cells.size, SumCells{cells, take.lattice, estimate});
    const auto mean = [](i64 sum, i64 count) {
      return static_cast<double>(sum) / SumCells::kOne / static_cast<double>(max<i64>(count, 1));
    };
    const double level = mean(sums.logs, sums.cells);
    const bool negligible =
        sums.cells > 0 && mean(sums.squares, sums.cells) - square(level) < square(kNegligible);
    team.alone([&](auto block) {
      block.for_each(BiasField::kTerms, [&](int i) {
        float& coefficient = estimate->field.coefficients[i];
        coefficient =
            negligible ? 0 : coefficient - static_cast<float>(i + 1 == BiasField::kTerms ? level : 0);
      });
    });
    return static_cast<float>(sqrt(max(mean(sums.excess, sums.white_cells), 0.0))) / kLog2E;
  }
};

}  // namespace gpuseg::bias
