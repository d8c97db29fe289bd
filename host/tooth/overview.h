// The overview: a scan binned (block-averaged) to a bounded number of voxels, on which global decisions are
// made.
#pragma once

#include "host/device/device_scan.h"
#include "kernels/image/intensity.h"

namespace gpuseg::tooth {

/// Receives the share of the work that is done.
using Progress = std::function<void(double)>;

struct Overview {
  Executor* executor = nullptr;
  StoredView values;      // the scan itself if it is small enough
  Volume<float> storage;  // else its binned values
  Int3 bin;
  Float3 voxel_shape;  // the sides of an overview voxel, as multiples of the shortest
  IntensityScale scale;

  [[nodiscard]] Volume<u16> intensities(const Box& box) const {
    return to_intensities(*executor, values, box, scale);
  }
};

/// Bins `scan` to at most `max_voxels`, reading about `slab_voxels` at a time. The result is valid for as
/// long as `scan` is. Throws InputError if the scan has no range of values.
Overview make_overview(DeviceScan& scan, i64 max_voxels, i64 slab_voxels, const Progress& progress);

/// The smallest block, as near to a cube as can be, that leaves a grid of `size` at most `max_voxels`.
Int3 binning_for(Int3 size, Float3 voxel_sides, i64 max_voxels);

/// The binning block that brings voxels of this shape closest to cubes of `factor` times their shortest side.
Int3 block_for(Float3 voxel_shape, int factor);
/// The sides of a voxel, as multiples of the shortest.
Float3 relative_shape(Float3 sides);
/// A length along each axis, in voxels, given in voxels along the axis of the shortest side.
inline Float3 along_axes(float length, Float3 voxel_shape) { return all_axes(length) / voxel_shape; }

}  // namespace gpuseg::tooth
