// Estimates a brain scan's bias field (intensity non-uniformity).
#pragma once

#include "host/brain/tissue_intensities.h"
#include "kernels/brain/bias.h"

namespace gpuseg::brain {

struct BiasFit {
  BiasField field;            // its geometric mean over the brain is 1
  TissueIntensities tissues;  // after correction
  bool used_priors = false;
};

/// `intensities` must be smoothed enough that noise does not hide the tissues. Only voxels of `core` are
/// used. `priors` may be empty, and are used only if they show the tissues to have T1 contrast. Waits for the
/// GPU.
BiasFit fit_bias(const Volume<u16>& intensities, const Mask& core, Float3 voxel_mm, const PriorsView& priors);

}  // namespace gpuseg::brain
