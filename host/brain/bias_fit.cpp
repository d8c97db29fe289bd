// Fits a polynomial to log₂ of the field by expectation-maximisation (EM), so that grey and white matter are
// each as uniform as possible. The executor sums the residuals of small cells, and the host solves a
// regularised least-squares problem for the field and both tissues' means together.
//
// A fit that starts from classes by intensity swaps them where the field is strong. So it starts from the
// network's priors or, without those, from a linear field through the upper envelope of the samples.
#include "host/brain/bias_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <optional>

#include "kernels/image/mask.h"

namespace gpuseg::brain {
namespace {

constexpr float kSampleSpacing = 2.5F;        // mm
constexpr double kFlatShare = 0.5;            // of the samples; the rest lie on edges between tissues
constexpr double kFlatShareWithPriors = 0.8;  // which keep most edges out already
constexpr float kSurfaceMarginMm = 8;         // without priors, thin gyri and CSF would pull the field down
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
  Fitter(const Volume<u16>& intensities, const Mask& core, const Mask& interior, Int3 stride,
         const PriorsView& priors)
      : executor_(intensities.executor()),
        has_priors_(priors.cells.data != nullptr),
        samples_(generate(executor_, ceil_div(intensities.size(), stride),
                          TakeSamples{intensities.view(), core.view(), interior.view(), stride, priors})),
        cells_(ceil_div(samples_.size(), all_axes(SumResiduals::kCellSide))) {
    const IntensityHistogram roughness(histogram(executor_, samples_.size(), RoughnessBin{samples_.view()}));
    sums_.flat = {samples_.view(), stride,
                  static_cast<int>(roughness.quantile(has_priors_ ? kFlatShareWithPriors : kFlatShare)),
                  BiasField::flat(intensities.size())};
    BiasField::each_term([&](Int3 powers) { powers_.push_back(powers); });
  }

  [[nodiscard]] IntensityHistogram corrected_intensities() const {
    return IntensityHistogram(histogram(executor_, samples_.size(), all_samples()));
  }

  /// The medians of the samples that the priors are sure of, if those have the order of a T1 scan.
  [[nodiscard]] std::optional<TissueIntensities> t1_intensities() const {
    constexpr int kMinSamples = 20;
    constexpr float kMinStep = 0.04F;  // between two tissues, as a share of white matter's intensity
    constexpr double kOneDeviation = 0.3413;
    const std::vector<i64> counts = histogram(executor_, samples_.size(), SureSampleBin{all_samples()});
    TissueIntensities found;
    for (int t = 0; t < 3; ++t) {
      const auto first = counts.begin() + i64{t} * SureSampleBin::kBinsPerTissue;
      const IntensityHistogram own({first, first + SureSampleBin::kBinsPerTissue}, SureSampleBin::kBinWidth);
      if (own.total() < kMinSamples) return std::nullopt;
      found.means[t] = own.median();
      found.deviations[t] = (own.quantile(0.5 + kOneDeviation) - own.quantile(0.5 - kOneDeviation)) / 2;
    }
    const auto [csf, grey, white] = found.means;
    if (min(grey - csf, white - grey) < kMinStep * white) return std::nullopt;
    return found;
  }

  /// How far white matter's corrected intensity varies between the cells of the last step, beyond what noise
  /// explains, as a share of that intensity.
  [[nodiscard]] float white_matter_variation() const {
    constexpr float kMinWeight = 12;  // of 64 samples
    double excess = 0;
    double cells = 0;
    for (const ResidualSums& cell : last_cells_) {
      if (cell.weight[1] < kMinWeight) continue;
      const double mean = cell.residual[1] / cell.weight[1];
      excess += square(mean) - (cell.squares[1] / cell.weight[1] - square(mean)) / (cell.weight[1] - 1);
      ++cells;
    }
    return static_cast<float>(std::sqrt(max(excess, 0.0) / max(cells, 1.0))) / kLog2E;
  }

  void fit_to_envelope(int degree, int iterations) {
    sums_.mode = SumResiduals::kEnvelope;
    sums_.tissues[0] = {exact_log2(max(corrected_intensities().quantile(0.8), 1.0F)), 0.2F};
    for (int i = 0; i < iterations; ++i) em_step(degree);
  }

  void fit_to_tissues(const TissueIntensities& intensities, SumResiduals::Weights mode, int degree,
                      int iterations) {
    sums_.mode = mode;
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

  [[nodiscard]] CorrectedSampleBin all_samples() const {
    FlatSamples all = sums_.flat;
    all.max_roughness = kMaxRoughness;
    return {all};
  }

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
    for (int t = 0; t < 2 && sums_.mode != SumResiduals::kEnvelope; ++t) {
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
    // it. The priors already tell anatomy from the field.
    constexpr double kMinRegularisation = 3e-5;
    constexpr double kRegularisationIfUneven = 5e-3;
    constexpr float kUnevenDeviation = 0.06F;  // white matter's width in log₂, as in real scans at 1.5 T
    const double unevenness = degree == BiasField::kDegree && !has_priors_
                                  ? square(square(sums_.tissues[1].width / kUnevenDeviation))
                                  : 0;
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
  bool has_priors_;
  Volume<BiasSample> samples_;
  Int3 cells_;
  SumResiduals sums_{};
  std::vector<Int3> powers_;
  std::vector<ResidualSums> last_cells_;
};

std::optional<BiasFit> fit_with_priors(Fitter fitter) {
  for (const auto& [mode, degree, iterations] : {std::tuple{SumResiduals::kPriors, 3, 2},
                                                 {SumResiduals::kPosteriors, BiasField::kDegree, 2},
                                                 {SumResiduals::kPosteriors, BiasField::kDegree, 3}}) {
    const std::optional<TissueIntensities> tissues = fitter.t1_intensities();
    if (!tissues) return std::nullopt;
    fitter.fit_to_tissues(*tissues, mode, degree, iterations);
  }
  fitter.finish();
  std::optional<TissueIntensities> tissues = fitter.t1_intensities();
  if (!tissues) return std::nullopt;
  constexpr float kUnevennessPerVariation = 14;  // brings it to the range of the measure without priors
  tissues->unevenness = kUnevennessPerVariation * fitter.white_matter_variation();
  return BiasFit{fitter.field(), *tissues, true};
}

BiasFit fit_without_priors(Fitter fitter) {
  const auto tissues = [&] { return fit_tissue_intensities(fitter.corrected_intensities()); };
  fitter.fit_to_envelope(1, 3);
  for (const auto& [degree, iterations] : {std::pair{2, 3}, {3, 3}, {BiasField::kDegree, 4}})
    fitter.fit_to_tissues(tissues(), SumResiduals::kPosteriors, degree, iterations);
  fitter.finish();
  return {fitter.field(), tissues()};
}

}  // namespace

BiasFit fit_bias(const Volume<u16>& intensities, const Mask& core, Float3 voxel_mm,
                 const PriorsView& priors) {
  const Int3 stride = max(nearest_int(all_axes(kSampleSpacing) / voxel_mm), all_axes(1));
  if (priors.cells.data != nullptr) {
    if (const std::optional<BiasFit> fit = fit_with_priors({intensities, core, core, stride, priors}))
      return *fit;
  }
  const int surface_margin = nearest_int(kSurfaceMarginMm / min(voxel_mm.x, min(voxel_mm.y, voxel_mm.z)));
  return fit_without_priors({intensities, core, erode_unless_thin(core, surface_margin), stride, {}});
}

}  // namespace gpuseg::brain
