// The types and formulas that all phantoms share. A phantom is a simulated scan with ground-truth labels, for
// demonstrations, tests, benchmarks and training the built-in model.
#pragma once

#include <vector>

#include "host/core/memory.h"
#include "host/io/scan_reader.h"
#include "kernels/core/exact_math.h"
#include "kernels/core/executor.h"

namespace gpuseg::phantom {

/// A voxel grid centred on the origin.
struct Lattice {
  Int3 size;
  Float3 voxel_mm;

  static Lattice covering(Float3 field_mm, Float3 voxel_mm) {
    return {max(nearest_int(field_mm / voxel_mm), all_axes(1)), voxel_mm};
  }
  /// Returns the centre of a voxel, in mm from the middle of the grid.
  [[nodiscard]] Float3 place_of(Int3 p) const {
    return (to_float(p) - to_float(size - all_axes(1)) * 0.5F) * voxel_mm;
  }
};

struct Phantom {
  Geometry geometry;
  std::vector<i16> scan;
  std::vector<u8> truth;

  explicit Phantom(const Lattice& grid)
      : geometry(Geometry::upright(grid.size, {grid.voxel_mm.x, grid.voxel_mm.y, grid.voxel_mm.z})) {
    reserve_huge(scan, voxel_count(grid.size));
    reserve_huge(truth, voxel_count(grid.size));
    scan.resize(voxel_count(grid.size));
    truth.resize(scan.size());
  }

  [[nodiscard]] MemoryScan<i16> reader() const { return {geometry, VoxelType::kI16, scan}; }
};

/// Returns the fraction of a Gaussian-blurred voxel that lies inside a shape. `distance` is the voxel's
/// signed distance to the shape's surface, negative inside, in standard deviations of the blur.
inline float fraction_inside(float distance) { return normal_cdf(-distance); }

/// Returns the approximate signed distance from a point to an ellipsoid centred on the origin. The distance
/// is negative inside, and is exact for a sphere.
inline float ellipsoid_distance(Float3 p, Float3 radii) {
  const float scaled = length(p / radii);
  return (scaled - 1) * max(scaled, 1e-6F) / max(length(p / (radii * radii)), 1e-6F / radii.x);
}

inline float mix(float a, float b, float t) { return a + (b - a) * t; }

}  // namespace gpuseg::phantom
