// Finds the cavities of a specimen from its shape alone.
#pragma once

#include "kernels/image/image.h"

namespace gpuseg::tooth {

/// Returns the voxels that `walls` encircle in some section. So a canal or a chamber counts up to its rim,
/// even if it is open at both ends, and a groove does not. The sections lie across the grid's three axes, and
/// across the direction in which the walls are thinnest, as a slab may lie at any angle. Waits for the GPU.
Mask encircled_by(const Image<bool>& walls);

}  // namespace gpuseg::tooth
