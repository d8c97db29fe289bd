// Finds the modes (peaks) of an intensity histogram, which correspond to the materials in a scan.
#pragma once

#include <vector>

#include "kernels/image/intensity.h"

namespace gpuseg {

struct Mode {
  float intensity;
  double voxels;  // between the valleys on either side
};

/// The modes, in rising order of intensity. The counts are smoothed by a Gaussian of `sigma` intensity units.
/// A peak counts only if the valley towards each higher one falls below `max_valley_ratio` times its height.
std::vector<Mode> find_modes(const IntensityHistogram& histogram, float sigma, double max_valley_ratio);

}  // namespace gpuseg
