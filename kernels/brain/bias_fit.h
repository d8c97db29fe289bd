// This file estimates a brain scan's bias field (intensity non-uniformity).
#pragma once

#include "kernels/brain/bias.h"
#include "kernels/brain/priors.h"
#include "kernels/brain/tissue_intensities.h"

namespace gpuseg {

struct BiasFit {
  BiasField field;            // The fitted field is scaled so that its geometric mean over the brain is 1.
  TissueIntensities tissues;  // The tissues' intensities are measured after the correction.
  int used_priors = 0;        // This is 1 if the fit used the priors, and 0 if it did not.
};

/// Fits the bias field to the voxels of `core`, which is the brain without its surface, with coordinates that
/// span `extent`. `intensities` must be smooth enough that noise does not hide the tissues. `priors` may be
/// empty, and are used only if they show the tissues to have T1 contrast. The fit waits for the GPU once, or
/// twice if the priors prove useless.
BiasFit fit_bias(const Volume<u16>& intensities, const Mask& core, Int3 extent, Float3 voxel_mm,
                 const PriorsView& priors);

}  // namespace gpuseg
