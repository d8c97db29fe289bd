#include "kernels/core/grid.h"

#include <algorithm>
#include <array>

namespace gpuseg {

Grid Grid::rescaled(Int3 new_size, Double3 step, Double3 corner) const {
  return {new_size, to_world * AffineTransform::scaling(step, corner + (step - all_axes(1.0)) * 0.5)};
}

Grid Grid::cropped(const Box& box) const {
  return {box.size(), to_world * AffineTransform::translation(to_double(box.low))};
}

Grid Grid::centred(Int3 new_size, Float3 step) const {
  return rescaled(new_size, to_double(step), to_double(to_float(size) - to_float(new_size) * step) * 0.5);
}

Grid Grid::resized(Int3 new_size) const { return rescaled(new_size, to_double(size) / to_double(new_size)); }

Grid Grid::binned(Int3 bin) const { return rescaled(ceil_div(size, bin), to_double(bin)); }

Grid Grid::reoriented() const {
  const Double3 sides = spacing();
  std::array<int, 3> order{0, 1, 2};
  std::array<int, 3> best_order = order;
  double best_alignment = 0;
  do {
    double alignment = 0;
    for (int axis = 0; axis < 3; ++axis)
      alignment += std::abs(to_world.axes[order[axis]][axis]) / sides[order[axis]];
    if (alignment > best_alignment) {
      best_alignment = alignment;
      best_order = order;
    }
  } while (std::ranges::next_permutation(order).found);

  Int3 new_size;
  AffineTransform to_old = AffineTransform::scaling({});
  for (int axis = 0; axis < 3; ++axis) {
    const int old = best_order[axis];
    const bool is_mirrored = to_world.axes[old][axis] < 0;
    new_size[axis] = size[old];
    to_old.axes[axis][old] = is_mirrored ? -1 : 1;
    to_old.origin[old] = is_mirrored ? size[old] - 1 : 0;
  }
  return {new_size, to_world * to_old};
}

AffineTransform voxel_to_voxel(const Grid& from, const Grid& to, const AffineTransform& between) {
  const auto round = [](Double3& v) {
    for (int axis = 0; axis < 3; ++axis) v[axis] = std::rint(v[axis] * 0x1p32) * 0x1p-32;
  };
  // The origins are subtracted first, since they may be far larger than a voxel.
  AffineTransform relative = between * from.to_world;
  relative.origin = relative.origin - to.to_world.origin;
  AffineTransform axes = to.to_world;
  axes.origin = {};
  AffineTransform map = axes.inverse() * relative;
  for (Double3& axis : map.axes) round(axis);
  round(map.origin);
  return map;
}

Box covering(const Box& box, const AffineTransform& voxel_map) {
  // A box that reaches into a voxel by less than this share of it does so by rounding error, and leaves it
  // out.
  constexpr double kTolerance = 1e-4;
  constexpr double kFarthest = 1 << 29;
  if (box.empty()) return {};
  const Double3 half = to_double(box.size()) * 0.5;
  const Double3 centre = voxel_map(to_double(box.low) + half - all_axes(0.5)) + all_axes(0.5);
  Box covered;
  for (int axis = 0; axis < 3; ++axis) {
    double reach = -kTolerance;
    for (int side = 0; side < 3; ++side) reach += std::abs(voxel_map.axes[side][axis]) * half[side];
    covered.low[axis] = static_cast<int>(std::floor(clamp(centre[axis] - reach, -kFarthest, kFarthest)));
    covered.high[axis] = static_cast<int>(std::ceil(clamp(centre[axis] + reach, -kFarthest, kFarthest)));
  }
  return covered;
}

}  // namespace gpuseg
