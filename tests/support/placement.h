// Draws a shape that is given by a formula into a voxel grid, in any pose, and measures it as a tooth.
#pragma once

#include "host/device/cpu_executor.h"
#include "host/measure/tooth_measures.h"
#include "host/phantom/phantom.h"

namespace gpuseg::test {

struct Placement {
  Float3 voxel_mm;
  Float3 up;  // The shape's z axis points in this direction of the grid.

  [[nodiscard]] phantom::Lattice lattice() const {
    return phantom::Lattice::covering(all_axes(17.7F), voxel_mm);
  }
  /// Converts a position in mm from the grid's first voxel to the shape's own coordinates.
  [[nodiscard]] Float3 in_model(Float3 place) const {
    const Float3 z = up * (1 / length(up));
    const Float3 side = cross({0.1F, 1, 0.2F}, z);
    const Float3 x = side * (1 / length(side));
    const Float3 p = place + lattice().place_of({}) + Float3{0.013F, 0.007F, 0.002F};
    return {dot(p, x), dot(p, cross(z, x)), dot(p, z) - 4};
  }
  template <class Shape>
  [[nodiscard]] LabelRuns draw(const Shape& shape) const {
    LabelRuns runs(lattice().size);
    CpuExecutor one(1);
    std::vector<u8> slice(slice_area(runs.size()));
    for (int z = 0; z < runs.size().z; ++z) {
      for (int i = 0; i < std::ssize(slice); ++i)
        slice[i] = shape(in_model(to_float(position_of(i, runs.size()) + Int3{0, 0, z}) * voxel_mm));
      runs.encode(one, {slice.data(), {runs.size().x, runs.size().y, 1}}, {0, 0, z});
    }
    return runs;
  }
};

inline Tooth measure(const LabelRuns& runs, Float3 voxel_mm, int threads = 2) {
  CpuExecutor cpu(threads);
  const Geometry geometry = Geometry::upright(runs.size(), {voxel_mm.x, voxel_mm.y, voxel_mm.z});
  return measure_tooth(runs, find_shape({runs, cpu}, geometry.grid()), geometry, cpu);
}

}  // namespace gpuseg::test
