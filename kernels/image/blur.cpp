#include "kernels/image/blur.h"

#include "kernels/core/exact_math.h"

namespace gpuseg {
namespace {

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
