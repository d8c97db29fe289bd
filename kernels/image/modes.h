// The peaks of a histogram: the materials in a scan.
#pragma once

#include <vector>

#include "kernels/image/intensity.h"

namespace gpuseg {

struct Mode {
  float intensity;
  double voxels;  // between the valleys on either side
};

/// In rising order of intensity. The counts are smoothed by a Gaussian of `sigma` intensities. A peak stands
/// alone only if the valley towards each higher one falls below `deepest_share` of its height.
std::vector<Mode> find_modes(const IntensityHistogram& histogram, float sigma, double deepest_share);

}  // namespace gpuseg
