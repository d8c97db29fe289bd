#include "kernels/tooth/levels.h"

#include "kernels/core/exact_math.h"
#include "kernels/tooth/levels_ops.h"

namespace gpuseg {
namespace {

struct CellSums {
  Volume<u16> shares, sums;

  CellSums(const Volume<u16>& intensities, const Mask& samples, int shift)
      : shares(intensities.executor(), ceil_div(intensities.size(), all_axes(1 << shift))),
        sums(intensities.executor(), shares.size()) {
    for_each(intensities.executor(), shares.size(),
             SumCells{intensities.view(), samples.view(), shift, shares.view(), sums.view()});
  }
};

/// EdgeRatioBin's ratio for a step that is blurred by `sigma`.
float edge_ratio(float sigma) {
  constexpr int kStepsPerVoxel = 16;
  float near = 0;
  float far = 0;
  for (int i = 0; i < 3 * kStepsPerVoxel; ++i) {
    far += exact_exp(-0.5F * square((static_cast<float>(i) + 0.5F) / kStepsPerVoxel / sigma));
    if (i < kStepsPerVoxel) near = far;
  }
  return far / near;
}

}  // namespace

LevelMap mean_level_map(const Volume<u16>& intensities, const Mask& samples, int shift, int fallback) {
  constexpr float kSigma = 1.5F;            // cells
  constexpr float kFallbackWeight = 0.02F;  // a few stray samples move the level little
  const CellSums cells(intensities, samples, shift);
  const Volume<u16> shares = smooth(cells.shares, all_axes(kSigma));
  const Volume<u16> sums = smooth(cells.sums, all_axes(kSigma));
  return {generate(intensities.executor(), shares.size(),
                   MeanOfCells{shares.view(), sums.view(), static_cast<float>(fallback), kFallbackWeight}),
          shift};
}

LevelMap brightest_level_map(const Volume<u16>& intensities, const Mask& samples, int shift, int fallback,
                             int tolerance) {
  const CellSums cells(intensities, samples, shift);
  const auto means = generate(intensities.executor(), cells.shares.size(),
                              MeanOfCells{cells.shares.view(), cells.sums.view(), 0, 0});
  return {generate(intensities.executor(), means.size(), BrightestOfCells{means.view(), fallback, tolerance}),
          shift};
}

float edge_blur(const Volume<u16>& intensities, int min_step) {
  // The search range and resolution, in voxels. The ratio hardly changes beyond this range.
  constexpr float kMinSigma = 0.4F;
  constexpr float kMaxSigma = 4;
  constexpr float kSigmaStep = 0.05F;
  const Int3 grid = ceil_div(intensities.size(), {1, EdgeRatioBin::kStride, EdgeRatioBin::kStride});
  const IntensityHistogram ratios(
      histogram(intensities.executor(), grid, EdgeRatioBin{intensities.view(), min_step}));
  const float ratio = ratios.median() / IntensityHistogram::kBinWidth / EdgeRatioBin::kBinsPerUnit;
  float sigma = kMinSigma;
  while (sigma < kMaxSigma && edge_ratio(sigma) < ratio) sigma += kSigmaStep;
  return sigma;
}

}  // namespace gpuseg
