// Measures the thickness of a root's dentine, from its canals to its outer surface, in mm.
#pragma once

#include "host/measure/tooth_measures.h"

namespace gpuseg {

struct Wall {
  float thickness = INFINITY;
  Float3 inside = {}, outside = {};  // The wall runs from a point on the canal to one on the root's surface.

  [[nodiscard]] Float3 middle() const { return (inside + outside) * 0.5F; }
};

/// Returns the dentine wall at each patch of a canal in the root. Every wall tapers to nothing where a canal
/// opens, so a patch is left out if it lies near an opening or near the end of a fading canal.
std::vector<Wall> find_walls(const ToothShape& shape, Executor& threads);

}  // namespace gpuseg
