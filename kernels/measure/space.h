// Points, bounds and planes in space, as the measures' kernels and the host share them.
#pragma once

#include <initializer_list>

#include "kernels/core/affine.h"
#include "kernels/image/runs.h"

namespace gpuseg {

/// Transforms a point in double precision, and rounds the result to floats.
template <class T = float>
GPUSEG_HD Float3 mapped(const AffineTransform& transform, Vec3<T> point) {
  return to_float(transform(to_double(point)));
}

/// Rounds a position in voxels to the nearest voxel. Every position before the first voxel becomes -1.
GPUSEG_HD Int3 nearest_voxel(Double3 p) {
  const auto round = [](double v) { return static_cast<int>(clamp(v + 1.5, 0.0, 1e9)) - 1; };
  return {round(p.x), round(p.y), round(p.z)};
}

/// Bounds are the smallest box along the axes that holds a set of points. The default bounds are empty.
struct Bounds {
  Float3 low = all_axes(INFINITY), high = all_axes(-INFINITY);

  template <class Points = std::initializer_list<Float3>>
  static Bounds of(const Points& points) {
    Bounds bounds;
    for (const Float3 point : points) bounds.add(point);
    return bounds;
  }
  GPUSEG_HD void merge(const Bounds& other) {
    low = {min(low.x, other.low.x), min(low.y, other.low.y), min(low.z, other.low.z)};
    high = {max(high.x, other.high.x), max(high.y, other.high.y), max(high.z, other.high.z)};
  }
  GPUSEG_HD void add(Float3 point) { merge({point, point}); }
  [[nodiscard]] Float3 size() const { return high - low; }
  [[nodiscard]] Float3 middle() const { return (low + high) * 0.5F; }
  [[nodiscard]] Bounds grown(Float3 margin) const { return {low - margin, high + margin}; }
  [[nodiscard]] bool overlaps(const Bounds& other) const {
    return smallest(other.high - low) >= 0 && smallest(high - other.low) >= 0;
  }
};

struct Plane {
  Float3 point, normal;

  GPUSEG_HD float height_of(Float3 p) const { return dot(p - point, normal); }

  struct Range {
    int first, end;
  };
  /// Returns the range of x in which a run's voxels lie on the side that the normal points to. `to_world`
  /// leads from the voxels to the plane's space.
  GPUSEG_HD Range voxels_above(const Run& run, int y, int z, const AffineTransform& to_world) const {
    const double start =
        dot(to_world(to_double(Int3{run.first, y, z})) - to_double(point), to_double(normal));
    const double step = dot(to_world.axes[0], to_double(normal));
    if (step == 0) return {run.first, start > 0 ? run.end() : run.first};
    const int crossing = run.first + static_cast<int>(clamp<double>(ceil(-start / step), 0, run.length()));
    return step > 0 ? Range{crossing, run.end()} : Range{run.first, crossing};
  }
};

}  // namespace gpuseg
