// One net of faces between unlike cells. Each tissue's surface is a part of it, so neighbours share their
// vertices.
#pragma once

#include <array>

#include "host/mesh/cells.h"
#include "kernels/core/executor.h"

namespace gpuseg::mesh {

struct Triangle {
  std::array<int, 3> corners;  // anticlockwise from outside `inner`
  u8 inner, outer;
};

struct SurfaceNet {
  std::vector<Float3> vertices;  // in cells
  std::vector<Triangle> triangles;
};

/// Changes the few cells at which a tissue touches itself by an edge or a corner alone, so that every surface
/// is a manifold. The tissues of `order` win over those before them, and all over the background.
void make_well_composed(Cells& cells, const std::vector<u8>& order);

/// The smooth surfaces of well-composed cells. Each label encloses `volumes[label]` cells. `threads` lends
/// its host threads.
SurfaceNet make_surface_net(const Cells& cells, const std::vector<double>& volumes, Executor& threads);

}  // namespace gpuseg::mesh
