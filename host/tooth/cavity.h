// Finds the pulp cavity of one tooth, closed or open, by ray casting and morphology.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg::tooth {

/// Masks of one tooth on a common grid.
struct Walls {
  Mask hard;  // enamel, dentine and fillings
  Mask enamel;
  Mask tubes;  // voxels in dark tubes (see InDarkTube), whether or not they are in `hard`
  int reach;   // voxels from the middle of an edge to its end
};

struct Cavity {
  Mask open;    // the pulp that is dark enough to lie outside the hard tissue
  Mask canals;  // thin canals, which blur has left bright enough to count as hard tissue
};

Cavity find_cavity(const Walls& walls);

}  // namespace gpuseg::tooth
