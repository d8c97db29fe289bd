#include "host/brain/tissue_intensities.h"

#include <array>

#include "kernels/core/exact_math.h"
#include "kernels/core/vectorised.h"

namespace gpuseg::brain {
namespace {

constexpr int kBins = 160;
constexpr int kClasses = 5;  // three tissues, then two partial-volume classes
constexpr int kIterations = 60;

struct Mixture {
  TissueIntensities intensities;
  std::array<float, kClasses> priors{0.1F, 0.3F, 0.3F, 0.15F, 0.15F};

  [[nodiscard]] float density(int which, float intensity) const {
    const auto z = [&](int tissue) {
      return (intensity - intensities.means[tissue]) / intensities.deviations[tissue];
    };
    if (which < 3)
      return priors[which] * 0.39894F * exact_exp(max(-0.5F * square(z(which)), -60.0F)) /
             intensities.deviations[which];
    const int low = which - 3;
    return priors[which] * normal_cdf(z(low)) * normal_cdf(-z(low + 1)) /
           (intensities.means[low + 1] - intensities.means[low]);
  }
};

struct Moments {
  double count = 1e-9, sum = 0, squares = 0;

  void add(double voxels, double intensity) {
    *this = {count + voxels, sum + voxels * intensity, squares + voxels * intensity * intensity};
  }
  [[nodiscard]] double mean() const { return sum / count; }
};

class Fit {
 public:
  explicit Fit(const IntensityHistogram& histogram)
      : low_(histogram.quantile(0.001) - IntensityHistogram::kBinWidth),
        range_(histogram.quantile(0.999) + IntensityHistogram::kBinWidth - low_),
        dark_tail_(histogram.quantile(0.005)) {
    for (int i = 0; i < std::ssize(histogram.counts()); ++i) {
      const float intensity = (static_cast<float>(i) + 0.5F) * IntensityHistogram::kBinWidth;
      const float place = (intensity - low_) / range_ * kBins;
      if (place >= 0 && place < kBins)
        bins_[static_cast<int>(place)].add(static_cast<double>(histogram.counts()[i]), intensity);
    }
  }

  /// Expectation-maximisation from the means `start`.
  [[nodiscard]] TissueIntensities run(Float3 start, bool with_partial_volumes) const {
    constexpr float kMaxDeviation = 0.5F;  // as a fraction of the gap between the two brighter means
    constexpr float kTailDeviations = 1.5F;
    Mixture mixture{{ordered(start), all_axes(range_ / 12)}};
    Float3& means = mixture.intensities.means;
    Float3& deviations = mixture.intensities.deviations;
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      step(mixture, with_partial_volumes ? kClasses : 3);
      if (with_partial_volumes) {
        // Pure CSF is the darkest thing there is, however little of it the mask holds.
        means.x = min(means.x, dark_tail_ + kTailDeviations * deviations.z);
        for (int t = 0; t < 3; ++t)
          deviations[t] = min(deviations[t], kMaxDeviation * (ordered(means).z - ordered(means).y));
      }
      means = ordered(means);
    }
    return mixture.intensities;
  }

  [[nodiscard]] Float3 ordered(Float3 means) const {
    constexpr float kMinGap = 0.08F;  // of the range
    means.y = min(means.y, means.z - kMinGap * range_);
    means.x = min(means.x, means.y - kMinGap * range_);
    return means;
  }

 private:
  void step(Mixture& mixture, int count) const {
    constexpr float kOutlierShare = 1e-3F;  // the share of voxels that belong to no class
    std::array<Moments, kClasses> classes{};
    float intensities[kBins];
    float densities[kClasses][kBins] = {};
    for (int i = 0; i < kBins; ++i) intensities[i] = static_cast<float>(bins_[i].mean());
    vectorised([&] {
      GPUSEG_UNROLL
      for (int c = 0; c < kClasses; ++c) {
        for (int i = 0; i < (c < count ? kBins : 0); ++i)
          densities[c][i] = mixture.density(c, intensities[i]);
      }
    });
    double total = 0;
    for (int i = 0; i < kBins; ++i) {
      float sum = kOutlierShare / range_;
      for (const auto& density : densities) sum += density[i];
      for (int c = 0; c < count; ++c) classes[c].add(bins_[i].count / sum * densities[c][i], intensities[i]);
      total += bins_[i].count;
    }
    for (int c = 0; c < count; ++c)
      mixture.priors[c] = static_cast<float>(max(classes[c].count / total, 1e-3));
    for (int t = 0; t < 3; ++t) {
      if (classes[t].count < 1) continue;
      const double variance = classes[t].squares / classes[t].count - square(classes[t].mean());
      mixture.intensities.means[t] = static_cast<float>(classes[t].mean());
      mixture.intensities.deviations[t] = max(sqrtf(max(static_cast<float>(variance), 0.0F)), range_ / kBins);
    }
  }

  float low_, range_, dark_tail_;
  std::array<Moments, kBins> bins_{};
};

}  // namespace

TissueIntensities fit_tissue_intensities(const IntensityHistogram& histogram) {
  // Grey matter starts at a fixed place between the ends, since its share of the voxels varies the most.
  const float darkest = histogram.quantile(0.01);
  const float brightest = histogram.quantile(0.88);
  const Fit fit(histogram);
  TissueIntensities intensities = fit.run({darkest, darkest + 0.6F * (brightest - darkest), brightest}, true);

  // If grey matter has no clear peak, it cannot be told from partial volumes and its mean is unstable. The
  // two brighter means are then blended with those of a plain three-Gaussian fit.
  constexpr float kClearPeak = 0.28F;  // limits of TissueIntensities::unevenness
  constexpr float kNoPeak = 0.38F;
  intensities.unevenness = intensities.deviations.y / (intensities.means.z - intensities.means.y);
  const float uncertainty = clamp((intensities.unevenness - kClearPeak) / (kNoPeak - kClearPeak), 0.0F, 1.0F);
  if (uncertainty > 0)
    intensities.means =
        fit.ordered(intensities.means + (fit.run(intensities.means, false).means - intensities.means) *
                                            Float3{0, uncertainty, uncertainty});
  return intensities;
}

}  // namespace gpuseg::brain
