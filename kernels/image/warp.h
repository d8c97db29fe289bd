// The general case of `resample`, in which each new voxel finds its own place in the image.
#pragma once

#include "kernels/image/float4.h"
#include "kernels/image/grid_map.h"

namespace gpuseg {

/// An AffineTransform in single precision, since most GPUs are slow at double.
struct AffineMap {
  Float3 axes[3] = {};
  Float3 origin = {};

  static AffineMap of(const AffineTransform& map) {
    return {{to_float(map.axes[0]), to_float(map.axes[1]), to_float(map.axes[2])}, to_float(map.origin)};
  }
  operator AffineMap4() const {
    return {{Float4::from(axes[0]), Float4::from(axes[1]), Float4::from(axes[2])}, Float4::from(origin)};
  }
  GPUSEG_HD Float3 vector(Float3 v) const { return axes[0] * v.x + (axes[1] * v.y + axes[2] * v.z); }
  GPUSEG_HD Float3 point(Float3 position) const { return vector(position) + origin; }
  GPUSEG_HD Float3 operator()(Int3 voxel) const { return point(to_float(voxel)); }
};

GPUSEG_HD Float4 position_of(Int3 voxel) { return Float4::from(to_float(voxel)); }

/// Clamps a position to the centres of a grid's outermost voxels. NaN becomes 0.
GPUSEG_HD Float3 clamp_position(Float3 position, Int3 size) {
  for (int axis = 0; axis < 3; ++axis)
    position[axis] = position[axis] > 0 ? min(position[axis], static_cast<float>(size[axis] - 1)) : 0;
  return position;
}

/// Interpolates trilinearly at a position in a grid's voxels. Beyond the grid, the nearest voxel repeats.
template <class Value, class Source>
GPUSEG_HD Value interpolate(const Source& voxels, Float3 position) {
  const Corners corners = Corners::around(clamp_position(position, voxels.size), voxels.size);
  Value sum{};
  GPUSEG_UNROLL
  for (int i = 0; i < 8; ++i) sum = sum + static_cast<Value>(voxels[corners.voxel(i)]) * corners.weight(i);
  return sum;
}

/// Finds the position in the image from which a new voxel takes its value.
struct SourcePosition {
  AffineMap4 to_image;
  Sampler<> field = {};  // The displacements may be absent.
  AffineMap4 to_field = {};
  AffineMap4 from_world = {};  // This converts a displacement to the image's voxels.

  GPUSEG_HD Float4 operator()(const Float4& p) const {
    return field.is_empty() ? to_image(p) : to_image(p) + from_world.vector(field(to_field(p)));
  }
};

template <class T>
struct Warp {
  /// This offset is added to a position before it is rounded down to a voxel. It is just over ½, so that a
  /// position halfway between two voxels takes the later one whatever the rounding errors.
  static constexpr float kRounding = 0.501F;

  std::conditional_t<std::is_same_v<T, bool>, MaskView, View<const T>> image;
  SourcePosition source;
  bool is_linear;
  bool repeats_edge;

  GPUSEG_HD T operator()(Int3 p) const {
    const Float3 position = source(position_of(p)).xyz();
    const Float3 shifted = position + all_axes(kRounding);
    const Float3 size = to_float(image.size);
    const bool is_inside = shifted.x >= 0 && shifted.y >= 0 && shifted.z >= 0 && shifted.x < size.x &&
                           shifted.y < size.y && shifted.z < size.z;
    if (!is_inside && !repeats_edge) return T();
    if (!is_linear) {
      const Float3 voxel = clamp_position(shifted, image.size);
      return image[Int3{static_cast<int>(voxel.x), static_cast<int>(voxel.y), static_cast<int>(voxel.z)}];
    }
    const auto value = interpolate<float>(image, position);
    if constexpr (std::is_same_v<T, bool>) {
      return value >= 0.5F;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(nearest_int(value));
    } else {
      return value;
    }
  }
};

}  // namespace gpuseg
