#include "host/tooth/cavities.h"

#include "host/core/moments.h"
#include "kernels/core/loops.h"
#include "kernels/image/components.h"
#include "kernels/image/resample.h"
#include "kernels/tooth/published.h"

namespace gpuseg::tooth {
namespace {

/// Returns a grid that covers a mask along its principal axes. Its slices lie across the shortest of them.
Grid principal_grid(const Image<bool>& mask) {
  const std::vector<u32> words = mask.download();
  const MaskView on_host{{words.data(), word_grid(mask.size())}, mask.size()};
  const auto for_each_voxel = [&](const auto& visit) {
    for (int i = 0; i < std::ssize(words); ++i) {
      const Int3 w = position_of(i, on_host.words.size);
      for (u32 bits = words[i]; bits != 0; bits &= bits - 1)
        visit(to_double(Int3{w.x * kWordBits + lowest_bit(bits), w.y, w.z}));
    }
  };
  Moments moments;
  for_each_voxel([&](Double3 voxel) { moments.add(mask.grid.to_world(voxel)); });
  const auto [least, middle, most] = moments.axes();
  const double side = smallest(mask.grid.spacing());
  const Grid turned{
      all_axes(1),
      {{most.direction * side, middle.direction * side, least.direction * side}, moments.centre()}};
  const AffineTransform to_turned = voxel_to_voxel(mask.grid, turned);
  Box box;
  for_each_voxel([&](Double3 voxel) {
    const Int3 p = nearest_int(to_float(to_turned(voxel)));
    box.merge({p, p + all_axes(1)});
  });
  return turned.cropped(box.grown(2));
}

/// Returns the same voxels with the axes x, y and z in the places of z, x and y.
Grid with_axes_cycled(const Grid& grid) {
  const auto& [x, y, z] = grid.to_world.axes;
  return {{grid.size.y, grid.size.z, grid.size.x}, {{y, z, x}, grid.to_world.origin}};
}

/// Returns the holes that `walls` have in the slices of the grid `sections`.
Mask holes_in_slices(const Image<bool>& walls, const Grid& sections) {
  Executor& executor = walls.executor();
  const Int3 size = sections.size;
  const Mask slices = resample(walls, sections);
  const Mask filled =
      fill_holes(select(executor, Int3{size.x, size.y, 2 * size.z + 1}, SeparateSlices{slices.view()}));
  return resample(Image(select(executor, size, JoinSlices{filled.view()}) - slices, sections), walls.grid);
}

}  // namespace

Mask encircled_by(const Image<bool>& walls) {
  if (measure(walls)->voxels == 0) return walls.clone();
  Mask holes = holes_in_slices(walls, principal_grid(walls));
  Grid sections = walls.grid;
  for (int axis = 0; axis < 3; ++axis) {
    holes = holes | holes_in_slices(walls, sections);
    sections = with_axes_cycled(sections);
  }
  return holes - walls;
}

}  // namespace gpuseg::tooth
