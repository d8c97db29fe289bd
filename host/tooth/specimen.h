// Finds a specimen that has a tooth's tissues but any shape, such as a block of enamel on dentine, a slab or
// the tip of a root. It uses no prior: the tissues are told by their intensities, and by where they lie.
#pragma once

#include "host/tooth/appearance.h"

namespace gpuseg::tooth {

/// Enamel's contrast with air is at most this many times dentine's. Anything brighter is a filling.
inline constexpr float kBrightestEnamel = 2.3F;

/// All the masks lie on the overview.
struct Specimen {
  Overview overview;
  Appearance appearance;
  Mask hard;  // Dentine, enamel and filling.
  Mask enamel, filling, pulp;
  /// Blur gives enamel and a filling a coat as bright as dentine, which is up to this many voxels thick.
  int coat = 0;
  int level_set_iterations = 0;
};

/// Returns the specimen in a scan, if it has enamel on the outside of dentine, or dentine around a canal.
/// Waits for the GPU.
std::optional<Specimen> find_specimen(OverviewMaker& overviews, const Options& options);

}  // namespace gpuseg::tooth
