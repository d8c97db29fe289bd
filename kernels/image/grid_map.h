// The form that `voxel_to_voxel` takes in a kernel when two grids have parallel axes. Each coordinate then
// maps by itself, so a kernel can work out a row's weights once.
#pragma once

#include "kernels/core/grid.h"

namespace gpuseg {

/// The eight voxels around a point, and their weights in trilinear interpolation.
struct Corners {
  Int3 low, high;
  Float3 share;  // The weight of `high` along each axis.

  /// Finds the corners around a position in a grid of `size`. Beyond the grid, the nearest voxel repeats.
  GPUSEG_HD static Corners around(Float3 position, Int3 size) {
    const Float3 whole{floorf(position.x), floorf(position.y), floorf(position.z)};
    const Int3 low = nearest_int(whole);
    return {clamp_into(low, size), clamp_into(low + all_axes(1), size), position - whole};
  }

  GPUSEG_HD Int3 voxel(int i) const {
    return {(i & 1) != 0 ? high.x : low.x, (i & 2) != 0 ? high.y : low.y, (i & 4) != 0 ? high.z : low.z};
  }
  GPUSEG_HD float weight(int i) const {
    return ((i & 1) != 0 ? share.x : 1 - share.x) *
           (((i & 2) != 0 ? share.y : 1 - share.y) * ((i & 4) != 0 ? share.z : 1 - share.z));
  }
};

/// Maps the voxels of one grid to positions in another, whose axes point the same ways. The default is the
/// identity.
struct GridMap {
  Float3 scale = {1, 1, 1};  // The sides of the first grid's voxels, measured in voxels of the second.
  Float3 origin = {};        // The first grid's outer corner, measured from that of the second.

  /// Converts a result of `voxel_to_voxel` that only scales and shifts.
  static GridMap of(const AffineTransform& map) {
    const Double3 scale{map.axes[0].x, map.axes[1].y, map.axes[2].z};
    return {to_float(scale), to_float(map.origin + (all_axes(1.0) - scale) * 0.5)};
  }
  static GridMap between(const Grid& from, const Grid& to) { return of(voxel_to_voxel(from, to)); }

  /// Returns the position of a voxel's centre in the second grid, whose own centres are whole numbers.
  GPUSEG_HD Float3 operator()(Int3 p) const {
    return (to_float(p) + all_axes(0.5F)) * scale + origin - all_axes(0.5F);
  }
  /// Finds the voxels of the second grid, whose size is `size`, that lie around the voxel `p` of the first.
  GPUSEG_HD Corners corners(Int3 p, Int3 size) const { return Corners::around((*this)(p), size); }
};

}  // namespace gpuseg
