// Finds the materials in a scan as the modes (peaks) of its histogram.
#pragma once

#include <vector>

#include "kernels/core/volume.h"

namespace gpuseg::tooth {

/// Returns the intensities of the clear modes in a smoothed image, from dark to bright. Waits for the GPU.
std::vector<float> find_modes(const Volume<u16>& intensities);

}  // namespace gpuseg::tooth
