// Fills a surface with straight-edged tetrahedra by TetGen, and then improves their shapes.
#pragma once

#include "host/io/program.h"
#include "host/mesh/remesher.h"

namespace gpuseg::mesh {

inline constexpr Program kTetGen{"tetgen",
                                 "TetGen, from the package tetgen of Debian, Ubuntu or conda-forge"};

struct Tet {
  std::array<int, 4> corners;  // The corners are ordered for a positive volume.
  u8 label;
};

struct TetMesh {
  std::vector<Float3> vertices;  // The surface's vertices come first, in their own order.
  std::vector<Tet> tets;
};

/// Fills all labels with tetrahedra that keep the surface's triangles. Throws InputError if TetGen fails.
TetMesh fill_with_tets(const CoarseSurface& surface, float max_edge, const std::stop_token& stop);

/// Halves the edges that are longer than `max_edge`, and removes slivers.
void improve(TetMesh& mesh, const CoarseSurface& surface, float max_edge);

}  // namespace gpuseg::mesh
