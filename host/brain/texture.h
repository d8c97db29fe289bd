// Measures how a brain's intensities vary from voxel to voxel, which tells its sharpness.
#pragma once

#include "host/brain/preparation.h"

namespace gpuseg::brain {

/// Returns how fast the anatomy's variogram rises from a lag of 1 voxel to 2, over how fast it rises from 2
/// to 3. The ratio is 0.6 in a very blurred scan, and over 1 in a sharp one. Waits for the GPU.
float sharpness(const PreprocessedBrain& brain);

/// Returns the variance of the pattern in white matter that is too coarse for noise, in units of the squared
/// contrast between grey and white matter. The ringing of a head that moved raises it. Waits for the GPU.
float ripple(const PreprocessedBrain& brain, const Volume<u8>& labels);

/// Returns the white matter (label 3) without its boundary, whose partial volumes would count as texture.
Mask inner_white_matter(const Volume<u8>& labels);

}  // namespace gpuseg::brain
