// Measures the thickness of the dentine between a main canal and the root's outer surface, in mm.
#pragma once

#include "host/measure/canal_profile.h"

namespace gpuseg {

struct Wall {
  float thickness = INFINITY;
  Float3 inside = {}, outside = {};  // The wall runs from a point on the canal to one on the root's surface.

  [[nodiscard]] Float3 middle() const { return (inside + outside) * 0.5F; }
};

/// The thinnest walls around one cut: of all, of those that face a direction, and of those that face away.
struct Walls {
  Wall thinnest, facing, opposite;
};

/// The patches on either side of the dentine, listed once for all of a tooth's canals.
struct WallPatches {
  /// A patch of the canals' surface lies at a basin of their graph, and at this depth in it.
  struct Inner : Patch {
    int basin;
    float depth;
  };
  std::vector<Inner> inner;
  std::vector<Float3> outer_centres, outer_normals;  // These are of the dentine's central patches.

  WallPatches(const Patches& patches, const BasinGraph& graph);
};

/// Returns the walls at each cut of a canal. Spurs, fins and the remains of cracks are no part of the canal
/// here. `direction` may be zero.
std::vector<Walls> walls_along(const MainCanal& canal, const std::vector<Cut>& cuts, Float3 direction,
                               const WallPatches& patches, const CanalSystem& system,
                               const FramedTooth& shape);

}  // namespace gpuseg
