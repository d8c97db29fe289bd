#include "kernels/image/blur.h"

#include "kernels/core/exact_math.h"

namespace gpuseg {
namespace {

/// Returns the ratio that EdgeRatioBin would measure on a step edge with a Gaussian blur of `sigma` voxels.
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

Deferred<float> edge_blur(const Volume<u16>& intensities, int min_step) {
  // The search for sigma has these limits and this step, in voxels. The ratio hardly changes beyond the
  // limits.
  constexpr float kMinSigma = 0.4F;
  constexpr float kMaxSigma = 4;
  constexpr float kSigmaStep = 0.05F;
  const Int3 grid = ceil_div(intensities.size(), {1, EdgeRatioBin::kStride, EdgeRatioBin::kStride});
  const Pending<float> median =
      quantile(intensities.executor(), grid, EdgeRatioBin{intensities.view(), min_step}, 1, 0.5);
  return [median] {
    float sigma = kMinSigma;
    while (sigma < kMaxSigma && edge_ratio(sigma) < *median / EdgeRatioBin::kBinsPerUnit) sigma += kSigmaStep;
    return sigma;
  };
}

}  // namespace gpuseg
