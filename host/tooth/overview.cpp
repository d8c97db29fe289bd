#include "host/tooth/overview.h"

#include "host/core/error.h"

namespace gpuseg::tooth {
namespace {

Volume<float> bin_scan(DeviceScan& scan, Int3 bin, i64 slab_voxels, const Progress& progress) {
  Volume<float> binned(scan.executor(), ceil_div(scan.size(), bin));
  const int layers =
      static_cast<int>(clamp<i64>(slab_voxels / (slice_area(scan.size()) * bin.z), 1, binned.size().z));
  for (int z = 0; z < binned.size().z; z += layers) {
    const int end = min((z + layers) * bin.z, scan.size().z);
    bin_values(scan.executor(), scan.slices(z * bin.z, end), bin,
               binned.view().slices(z, min(layers, binned.size().z - z)));
    progress(static_cast<double>(end) / scan.size().z);
  }
  return binned;
}

Float3 clamped_shape(Float3 sides) {
  constexpr float kMaxElongation = 16;  // a larger ratio is a header error, and must not drive the binning
  Float3 shape = relative_shape(sides);
  for (int axis = 0; axis < 3; ++axis)
    shape[axis] = shape[axis] < kMaxElongation ? shape[axis] : kMaxElongation;
  return shape;
}

}  // namespace

Float3 relative_shape(Float3 sides) { return sides / all_axes(min(sides.x, min(sides.y, sides.z))); }

Int3 block_for(Float3 voxel_shape, int factor) {
  return max(nearest_int(along_axes(static_cast<float>(factor), voxel_shape)), all_axes(1));
}

Int3 binning_for(Int3 size, Float3 voxel_sides, i64 max_voxels) {
  for (int factor = 1;; ++factor) {
    const Int3 block = block_for(clamped_shape(voxel_sides), factor);
    if (voxel_count(ceil_div(size, block)) <= max_voxels) return block;
  }
}

Overview make_overview(DeviceScan& scan, i64 max_voxels, i64 slab_voxels, const Progress& progress) {
  const Float3 sides = scan.header().geometry.voxel_shape();
  Overview overview;
  overview.executor = &scan.executor();
  overview.bin = binning_for(scan.size(), sides, max_voxels);
  overview.voxel_shape = relative_shape(clamped_shape(sides) * to_float(overview.bin));
  if (overview.bin == all_axes(1)) {
    overview.values = scan.whole();
  } else {
    overview.storage = bin_scan(scan, overview.bin, slab_voxels, progress);
    overview.values = {overview.storage.data(), overview.storage.size(), {}};
  }

  // Padding outside the reconstruction circle counts as no data (intensity 0), whatever its value. It may
  // also be clipped air, so the scale is extended down towards it, by at most twice the range.
  overview.values.padding = corner_value(scan.executor(), overview.values);
  IntensityScale& scale = overview.scale = robust_range(scan.executor(), overview.values);
  if (scale.empty()) throw input_error("shows nothing: its voxels are constant, missing, or those of a mask");
  if (overview.values.padding < scale.low)
    scale.low = max(overview.values.padding, scale.low - 2 * (scale.high - scale.low));
  return overview;
}

}  // namespace gpuseg::tooth
