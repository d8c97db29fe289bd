// Where the voxels of one grid lie on another, whose axes are parallel to it.
#pragma once

#include "kernels/core/position.h"

namespace gpuseg {

/// The eight voxels around a point, for trilinear interpolation.
struct Corners {
  Int3 low, high;
  Float3 share;  // of `high`

  GPUSEG_HD Int3 voxel(int i) const {
    return {(i & 1) != 0 ? high.x : low.x, (i & 2) != 0 ? high.y : low.y, (i & 4) != 0 ? high.z : low.z};
  }
  GPUSEG_HD float weight(int i) const {
    return ((i & 1) != 0 ? share.x : 1 - share.x) *
           (((i & 2) != 0 ? share.y : 1 - share.y) * ((i & 4) != 0 ? share.z : 1 - share.z));
  }
};

struct GridMap {
  Float3 scale;        // a voxel's sides, in the other grid's voxels
  Float3 origin = {};  // the grid's outer corner, from that of the other grid

  /// For two grids that cover the same field.
  static GridMap between(Int3 from, Int3 to) { return {to_float(to) / to_float(from)}; }
  [[nodiscard]] GridMap inverse() const { return {all_axes(1.0F) / scale, (Float3{} - origin) / scale}; }

  /// The position of a voxel's centre, where the other grid's centres are whole numbers.
  GPUSEG_HD Float3 operator()(Int3 p) const {
    return (to_float(p) + all_axes(0.5F)) * scale + origin - all_axes(0.5F);
  }
  /// Beyond the other grid, of `size`, its nearest voxel repeats.
  GPUSEG_HD Corners corners(Int3 p, Int3 size) const {
    const Float3 at = (*this)(p);
    const Float3 whole{floorf(at.x), floorf(at.y), floorf(at.z)};
    const Int3 low = nearest_int(whole);
    return {clamp_into(low, size), clamp_into(low + all_axes(1), size), at - whole};
  }
};

}  // namespace gpuseg
