// This file is the maximisation step of the bias fit. It solves a regularised least-squares problem for the
// field and the means of grey and white matter together.
#pragma once

#include "kernels/brain/bias_samples.h"

namespace gpuseg::bias {

inline constexpr int kPowers = 2 * BiasField::kDegree + 1;
// A tissue's Gaussian is at least this wide in log₂, which is 1%.
inline constexpr float kMinDeviation = 0.015F;

/// This functor takes the moments Σ value·xⁱyʲzᵏ over the blocks along one axis. Going axis by axis takes a
/// few operations for each block, where multiplying the terms with each other would take hundreds. The
/// functor replaces the middle axis of `in`, which is the lattice's `axis`, by kPowers powers, and runs over
/// the other two axes.
template <class T>
struct SumPowers {
  View<const T> in;
  int axis;
  Lattice lattice;
  const Estimate* estimate;
  double* out;

  GPUSEG_HD void operator()(Int3 p) const {
    const float centre = estimate->field.centre[axis];
    const float scale = estimate->field.scale[axis];
    double sums[kPowers] = {};
    for (int i = 0; i < in.size.y; ++i) {
      const double coordinate = (lattice.centre_of(all_axes(i))[axis] - centre) * scale;
      double term = in[{p.x, i, p.z}];
      GPUSEG_UNROLL
      for (double& sum : sums) {
        sum += term;
        term *= coordinate;
      }
    }
    GPUSEG_UNROLL
    for (int power = 0; power < kPowers; ++power)
      out[offset_of({p.x, power, p.z}, {in.size.x, kPowers, 0})] = sums[power];
  }
};

/// This class sets up and solves the fit's normal equations in one thread block (cooperative.h).
class NormalEquations {
 public:
  /// Improves the estimate by one least-squares step, and holds the terms above `degree` at 0. `moments` is
  /// indexed by the power of z, the power of y, the power of x, and the index in ResidualSums.
  template <class ThreadBlock>
  GPUSEG_COOPERATIVE static void improve(ThreadBlock thread_block, const double* moments, int degree,
                                         Weights mode, bool has_priors, Estimate& estimate) {
    GPUSEG_SHARED Workspace work;
    const NormalEquations equations{moments, estimate};
    thread_block.for_each(kTerms, [&](int i) {
      work.powers[i] = static_cast<int>(offset_of(BiasField::powers_of(i), all_axes(kPowers)));
    });
    thread_block.for_each(kUnknowns * kColumns, [&](int i) {
      work.rows[i / kColumns][i % kColumns] = equations.entry(work, i / kColumns, i % kColumns);
    });
    const double regularisation = equations.regularisation(degree == BiasField::kDegree && !has_priors);
    thread_block.for_each(kTerms, [&](int i) {
      constexpr double kFrozen = 1e9;
      const int order = dot(BiasField::powers_of(i), all_axes(1));
      const double prior = (equations.both(0, ResidualSums::kWeights) + 1) *
                           (order == 0 || order > degree ? kFrozen : regularisation * square(order));
      work.rows[i][i] += prior;
      work.rows[i][kUnknowns] -= prior * estimate.field.coefficients[i];
    });
    // Gauss-Jordan elimination solves the equations. The matrix is positive definite, so it needs no
    // pivoting.
    GPUSEG_NO_UNROLL
    for (int k = 0; k < kUnknowns; ++k) {
      const int columns = kUnknowns - k;
      const double inverse = 1 / work.rows[k][k];
      thread_block.for_each(kUnknowns * columns, [&](int i) {
        double* row = work.rows[i % kUnknowns];
        const int column = k + 1 + i / kUnknowns;
        if (i % kUnknowns != k) row[column] -= row[k] * inverse * work.rows[k][column];
      });
    }
    thread_block.for_each(kUnknowns, [&](int i) {
      float& unknown = i < kTerms ? estimate.field.coefficients[i] : estimate.tissues[i - kTerms].centre;
      unknown += static_cast<float>(work.rows[i][kUnknowns] / work.rows[i][i]);
    });
    thread_block.for_each(mode != Weights::kEnvelope ? 2 : 0,
                          [&](int t) { estimate.tissues[t].width = equations.width_of(t); });
  }

 private:
  static constexpr int kTerms = BiasField::kTerms;
  // The unknowns are the field's terms and two tissues' centres.
  static constexpr int kUnknowns = kTerms + 2;
  static constexpr int kColumns = kUnknowns + 1;

  struct Workspace {
    /// Each row holds a normal equation with its right-hand side. The odd row length spreads a column over
    /// the memory banks.
    double rows[kUnknowns][kColumns + 1];
    int powers[kTerms];  // This is each term's index among the moments.
  };

  GPUSEG_HD NormalEquations(const double* moments, const Estimate& estimate)
      : moments_(moments),
        estimate_(estimate),
        grey_precision_(1 / square(double{estimate.tissues[0].width})),
        white_precision_(1 / square(double{estimate.tissues[1].width})) {}

  GPUSEG_HD double moment(int place, int index) const {
    return moments_[place * ResidualSums::kCount + index] / ResidualSums::kOne;
  }
  GPUSEG_HD double weighted(int place, int kind, int tissue) const {
    return moment(place, kind + tissue) * (tissue == 0 ? grey_precision_ : white_precision_);
  }
  GPUSEG_HD double both(int place, int kind) const {
    return weighted(place, kind, 0) + weighted(place, kind, 1);
  }

  GPUSEG_HD double entry(const Workspace& work, int row, int column) const {
    const int place = (row < kTerms ? work.powers[row] : 0) + (column < kTerms ? work.powers[column] : 0);
    const int kind = column == kUnknowns ? ResidualSums::kResiduals : ResidualSums::kWeights;
    const int of_row = row - kTerms;  // This is the row's tissue, or negative for a term of the field.
    const int of_column = column == kUnknowns ? -1 : column - kTerms;
    if (of_row < 0 && of_column < 0) return both(place, kind);
    if (of_row >= 0 && of_column >= 0) return row == column ? weighted(place, kind, of_row) + 1 : 0;
    return weighted(place, kind, max(of_row, of_column));
  }

  /// Returns the strength of the ridge (Tikhonov) regularisation, as a share of the data's total weight. A
  /// little of it restrains the terms that the brain's shape leaves undetermined. If white matter still
  /// varies after the low degrees are fitted, the cause is anatomy, and a much stronger ridge keeps the field
  /// from following it. A fit with priors does not need that, since they tell anatomy from the field.
  GPUSEG_HD double regularisation(bool against_anatomy) const {
    constexpr double kMinRegularisation = 3e-5;
    constexpr double kRegularisationIfUneven = 5e-3;
    // The stronger ridge has its nominal weight when white matter's Gaussian is this wide in log₂, as it is
    // in real scans at 1.5 T.
    constexpr float kUnevenDeviation = 0.06F;
    const double unevenness =
        against_anatomy ? square(square(estimate_.tissues[1].width / kUnevenDeviation)) : 0;
    return kMinRegularisation + kRegularisationIfUneven * unevenness;
  }

  GPUSEG_HD float width_of(int tissue) const {
    // The weighted deviation is multiplied by this factor, since the weights cut off the Gaussian's tails.
    constexpr float kTruncationCorrection = 1.15F;
    const double variance =
        moment(0, ResidualSums::kSquares + tissue) / max(moment(0, ResidualSums::kWeights + tissue), 1.0);
    const float gap = estimate_.tissues[1].centre - estimate_.tissues[0].centre;
    return max(min(kTruncationCorrection * sqrtf(static_cast<float>(variance)), gap / 2), kMinDeviation);
  }

  const double* moments_;
  const Estimate& estimate_;
  double grey_precision_, white_precision_;
};

}  // namespace gpuseg::bias
