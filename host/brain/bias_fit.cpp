// Fits a polynomial to log₂ of the field by expectation-maximisation (EM), so that grey and white matter are
// each as uniform as possible. The executor sums the residuals of small cells, and the host solves a
// regularised least-squares problem for the field and both tissues' means together.
//
// A fit that starts from tissue classes swaps them where the field is strong. So it first fits a linear field
// to the upper envelope of the samples, which needs no classes.
#include "host/brain/bias_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "kernels/image/mask.h"

namespace gpuseg::brain {
namespace {

constexpr float kSampleSpacing = 2.5F;  // mm
constexpr double kFlatShare = 0.5;      // of the samples; the rest lie on edges between tissues
constexpr float kSurfaceMarginMm = 8;   // nearer the surface, thin gyri and CSF would pull the field down
constexpr int kUnknowns = BiasField::kTerms + 2;

using Vector = Eigen::Matrix<double, kUnknowns, 1>;
using Matrix = Eigen::Matrix<double, kUnknowns, kUnknowns>;

struct Moments {
  static constexpr int kPowers = 2 * BiasField::kDegree + 1;
  double values[kPowers * kPowers * kPowers] = {};

  double operator[](Int3 powers) const { return values[offset_of(powers, all_axes(kPowers))]; }
};

class Fitter {
 public:
  Fitter(const Volume<u16>& intensities, const Mask& core, const Mask& interior, Int3 stride)
      : executor_(intensities.executor()),
        samples_(generate(executor_, ceil_div(intensities.size(), stride),
                          TakeSamples{intensities.view(), core.view(), interior.view(), stride})),
        cells_(ceil_div(samples_.size(), all_axes(SumResiduals::kCellSide))) {
    const IntensityHistogram roughness(histogram(executor_, samples_.size(), RoughnessBin{samples_.view()}));
    sums_.flat = {samples_.view(), stride, static_cast<int>(roughness.quantile(kFlatShare)),
                  BiasField::flat(intensities.size())};
    BiasField::each_term([&](Int3 powers) { powers_.push_back(powers); });
  }

  [[nodiscard]] IntensityHistogram corrected_intensities() const {
    FlatSamples all = sums_.flat;
    all.max_roughness = kMaxRoughness;
    return IntensityHistogram(histogram(executor_, samples_.size(), CorrectedSampleBin{all}));
  }

  void fit_to_envelope(int degree, int iterations) {
    sums_.envelope = true;
    sums_.tissues[0] = {exact_log2(max(corrected_intensities().quantile(0.8), 1.0F)), 0.2F};
    for (int i = 0; i < iterations; ++i) em_step(degree);
  }

  void fit_to_tissues(int degree, int iterations) {
    const TissueIntensities intensities = fit_tissue_intensities(corrected_intensities());
    sums_.envelope = false;
    for (int t = 0; t < 2; ++t) {
      const float mean = max(intensities.means[t + 1], 1.0F);
      sums_.tissues[t] = {exact_log2(mean),
                          max(kLog2E * intensities.deviations[t + 1] / mean, kMinDeviation)};
    }
    for (int i = 0; i < iterations; ++i) em_step(degree);
  }

  /// Shifts log₂ of the field to a mean of 0, and drops a field that is no larger than the fit's own error.
  void finish() {
    constexpr double kNegligible = 0.006;  // root mean square in log₂: 0.4%
    std::vector<double> values;
    for (int i = 0; i < std::ssize(last_cells_); ++i) {
      if (last_cells_[i].weight[0] + last_cells_[i].weight[1] >= 0.5F)
        values.push_back(field().log2_at(nearest_int(centre_of(position_of(i, cells_)))));
    }
    if (values.empty()) return;
    std::sort(values.begin(), values.end());
    const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
    field().coefficients[BiasField::kTerms - 1] -= static_cast<float>(all.mean());
    if ((all - all.mean()).square().mean() < square(kNegligible))
      std::fill_n(field().coefficients, BiasField::kTerms, 0.0F);
  }

  BiasField& field() { return sums_.flat.field; }

 private:
  static constexpr float kMinDeviation = 0.015F;  // log₂: 1%

  [[nodiscard]] Float3 centre_of(Int3 cell) const {
    return (to_float(cell * SumResiduals::kCellSide) + all_axes((SumResiduals::kCellSide - 1) / 2.0F)) *
           to_float(sums_.flat.stride);
  }

  /// Σ value·xⁱyʲzᵏ over the cells, one axis at a time: a few operations a cell, where a product of the terms
  /// with each other would take hundreds.
  template <class Value>
  [[nodiscard]] Moments moments(int degree, const Value& value) const {
    Moments sums;
    const ResidualSums* cell = last_cells_.data();
    const auto coordinate = [&](int axis, int index) {
      return double{sums_.flat.field.coordinates(centre_of(all_axes(index)))[axis]};
    };
    const auto spread = [&](double u, const double* from, double* to, int count) {
      double power = 1;
      for (int n = 0; n <= degree; ++n, power *= u, to += count) {
        for (int i = 0; i < count; ++i) to[i] += power * from[i];
      }
    };
    for (int z = 0; z < cells_.z; ++z) {
      double slice[square(Moments::kPowers)] = {};
      for (int y = 0; y < cells_.y; ++y) {
        double row[Moments::kPowers] = {};
        for (int x = 0; x < cells_.x; ++x) {
          if (const double own = value(*cell++); own != 0) spread(coordinate(0, x), &own, row, 1);
        }
        spread(coordinate(1, y), row, slice, Moments::kPowers);
      }
      spread(coordinate(2, z), slice, sums.values, square(Moments::kPowers));
    }
    return sums;
  }

  /// One EM iteration, with the terms up to `degree`.
  void em_step(int degree) {
    last_cells_ = generate(executor_, cells_, sums_).download();
    const float precision[] = {1 / square(sums_.tissues[0].width), 1 / square(sums_.tissues[1].width)};
    Matrix normal = Matrix::Zero();
    Vector right = Vector::Zero();
    for (int t = 0; t < 2; ++t) {
      const Moments weights = moments(
          2 * BiasField::kDegree, [&](const ResidualSums& cell) { return precision[t] * cell.weight[t]; });
      const Moments residuals = moments(
          BiasField::kDegree, [&](const ResidualSums& cell) { return precision[t] * cell.residual[t]; });
      const int level = BiasField::kTerms + t;
      for (int i = 0; i < BiasField::kTerms; ++i) {
        for (int j = 0; j <= i; ++j) normal(i, j) += weights[powers_[i] + powers_[j]];
        normal(level, i) = weights[powers_[i]];
        right[i] += residuals[powers_[i]];
      }
      normal(level, level) = weights[{}];
      right[level] = residuals[{}];
    }
    ResidualSums all;
    for (const ResidualSums& cell : last_cells_) {
      for (int t = 0; t < 2; ++t) all.weight[t] += cell.weight[t], all.squares[t] += cell.squares[t];
    }
    solve(normal, right, degree);
    for (int t = 0; t < 2 && !sums_.envelope; ++t) {
      // The weights truncate the Gaussian's tails, so the weighted deviation is too small.
      constexpr float kTruncationCorrection = 1.15F;
      const float gap = sums_.tissues[1].centre - sums_.tissues[0].centre;
      sums_.tissues[t].width =
          max(min(kTruncationCorrection * sqrtf(all.squares[t] / max(all.weight[t], 1.0F)), gap / 2),
              kMinDeviation);
    }
  }

  void solve(Matrix normal, Vector right, int degree) {
    // Ridge (Tikhonov) regularisation, scaled by the data's total weight since neighbouring residuals are not
    // independent. A little of it restrains the terms that the brain's shape leaves undetermined. If white
    // matter still varies after the low degrees, that is anatomy, and much more keeps the field from fitting
    // it.
    constexpr double kMinRegularisation = 3e-5;
    constexpr double kRegularisationIfUneven = 5e-3;
    constexpr float kUnevenDeviation = 0.06F;  // white matter's width in log₂, as in real scans at 1.5 T
    const double unevenness =
        degree == BiasField::kDegree ? square(square(sums_.tissues[1].width / kUnevenDeviation)) : 0;
    const double regularisation = kMinRegularisation + kRegularisationIfUneven * unevenness;
    constexpr double kFrozen = 1e9;
    const double data_weight = normal(BiasField::kTerms - 1, BiasField::kTerms - 1) + 1;
    for (int i = 0; i < BiasField::kTerms; ++i) {
      const int order = powers_[i].x + powers_[i].y + powers_[i].z;
      const double prior =
          data_weight * (order == 0 || order > degree ? kFrozen : regularisation * square(order));
      normal(i, i) += prior;
      right[i] -= prior * field().coefficients[i];
    }
    normal.diagonal().tail<2>().array() += 1;
    const Vector step = normal.selfadjointView<Eigen::Lower>().ldlt().solve(right);
    for (int i = 0; i < BiasField::kTerms; ++i) field().coefficients[i] += static_cast<float>(step[i]);
    for (int t = 0; t < 2; ++t) sums_.tissues[t].centre += static_cast<float>(step[BiasField::kTerms + t]);
  }

  Executor& executor_;
  Volume<BiasSample> samples_;
  Int3 cells_;
  SumResiduals sums_{};
  std::vector<Int3> powers_;
  std::vector<ResidualSums> last_cells_;
};

}  // namespace

BiasFit fit_bias(const Volume<u16>& intensities, const Mask& core, Float3 voxel_mm) {
  const int surface_margin = nearest_int(kSurfaceMarginMm / min(voxel_mm.x, min(voxel_mm.y, voxel_mm.z)));
  Fitter fitter(intensities, core, erode_unless_thin(core, surface_margin),
                max(nearest_int(all_axes(kSampleSpacing) / voxel_mm), all_axes(1)));
  fitter.fit_to_envelope(1, 3);
  fitter.fit_to_tissues(2, 3);
  fitter.fit_to_tissues(3, 3);
  fitter.fit_to_tissues(BiasField::kDegree, 4);
  fitter.finish();
  return {fitter.field(), fit_tissue_intensities(fitter.corrected_intensities())};
}

}  // namespace gpuseg::brain
