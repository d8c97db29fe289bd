// Finds the outline of a specimen of any shape, by the Gaussian-filtering regularised level set (GFRLS).
#pragma once

#include "host/tooth/options.h"
#include "host/tooth/overview.h"

namespace gpuseg::tooth {

/// The level set sees the intensities from that of the surroundings to that of dentine. Eq. 11 divides by the
/// largest deviation, and Eq. 8 averages all that lies on one side of the front. So without these limits,
/// enamel or metal would draw the front into the dentine, and air would stop it at a liquid.
struct FrontLimits {
  int surroundings, dentine;
};

/// Shrinks a cuboid onto what is bright in the overview. The front first moves over cells that are
/// `cell_size` of the scan's shortest sides wide, so that it passes over openings narrower than about two
/// cells. It then settles on the overview's own voxels. Waits for the GPU.
GfrlsResult shrink_front(const Overview& overview, float cell_size, FrontLimits limits,
                         const GfrlsParameters& parameters);

}  // namespace gpuseg::tooth
