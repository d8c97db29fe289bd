// Splits the hard tissue of a scan into individual teeth.
#pragma once

#include <vector>

#include "kernels/image/image.h"

namespace gpuseg::tooth {

/// Returns a mask for each tooth in `solid`, largest first, cropped to the tooth and `margin` voxels around
/// it. Debris is left out, and teeth that touch are split at their contact. Throws InputError if there are
/// over 255.
std::vector<Image<bool>> split_teeth(const Image<bool>& solid, int margin);

}  // namespace gpuseg::tooth
