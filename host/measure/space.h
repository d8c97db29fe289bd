// These helpers for points in space are shared by the measures, the meshes and the pictures.
#pragma once

#include <numbers>

#include "host/core/geometry.h"
#include "kernels/measure/space.h"

namespace gpuseg {

/// Returns the grid on which lengths are measured. Its voxels are unit cubes if the voxel size is unknown.
inline Grid grid_in_mm(const Geometry& geometry) {
  const Grid grid = geometry.spacing_mm() ? geometry.grid() : Grid{geometry.size};
  if (!std::isnormal(grid.voxel_volume())) throw input_error("its transform is singular");
  return grid;
}

template <class T = float>
Vec3<T> unit_vector(Vec3<T> v) {
  return v * (1 / max<T>(length(v), 1e-20F));
}

inline double circle_diameter(double area) { return 2 * std::sqrt(area / std::numbers::pi); }

/// Returns six times a tetrahedron's volume. It is positive if a, b and c turn anticlockwise as seen from d.
inline float six_volumes(Float3 a, Float3 b, Float3 c, Float3 d) { return dot(cross(b - a, c - a), d - a); }

}  // namespace gpuseg
