#include "host/tooth/overview.h"

#include "host/core/error.h"
#include "kernels/image/binning.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::tooth {
namespace {

Float3 relative_shape(Float3 sides) {
  // The ratios are rounded, so that the digits with which a file states its voxel size change no label.
  constexpr float kSteps = 256;
  Float3 shape = sides / all_axes(smallest(sides));
  for (int axis = 0; axis < 3; ++axis) shape[axis] = rintf(shape[axis] * kSteps) / kSteps;
  return shape;
}

struct Padding {
  float value;
  IntensityScale range;  // The range of all the other values.
};

/// Finds the value that pads the scan, or NaN. A constant value in the corners may also be air that was
/// clipped to black. Padding leaves a cylinder or a box, which fills at least π/4 of its bounding box, or
/// else it has a value that no air could have.
Padding find_padding(Executor& executor, StoredView values) {
  constexpr double kMinFill = 0.72;
  constexpr float kDarkest = 0.02F;  // Air lies in this lowest share of the range.
  const Pending<IntensityScale> whole_range = robust_range(executor, values);
  values.padding = *corner_value(executor, values);
  if (std::isnan(values.padding)) return {NAN, *whole_range};
  const Pending<MaskMeasures> present = measure(present_voxels(executor, values));
  const IntensityScale range = *robust_range(executor, values);
  const bool pads = static_cast<double>(present->voxels) >=
                        kMinFill * static_cast<double>(voxel_count(present->box.size())) ||
                    values.padding > range.low + kDarkest * (range.high - range.low);
  return pads ? Padding{values.padding, range} : Padding{NAN, *whole_range};
}

}  // namespace

Grid working_grid(Int3 size, Float3 voxel_sides) {
  constexpr float kMaxElongation = 16;  // A larger ratio is a header's error, and must not drive the binning.
  Float3 shape = relative_shape(voxel_sides);
  for (int axis = 0; axis < 3; ++axis) shape[axis] = min(kMaxElongation, shape[axis]);
  return Grid::upright(size, to_double(shape));
}

Float3 voxel_shape(const Grid& grid) { return relative_shape(to_float(grid.spacing())); }

Grid binned_grid(const Grid& scan, const Box& region, i64 max_voxels, int min_factor) {
  for (int factor = min_factor;; ++factor) {
    Int3 bin = max(nearest_int(along_axes(static_cast<float>(factor), scan)), all_axes(1));
    bin.x = min(bin.x, kMaxBlockWidth);
    if (voxel_count(ceil_div(region.size(), bin)) > max_voxels) continue;
    const Grid blocks = scan.binned(bin);
    return blocks.cropped(covering(region, scan, blocks));
  }
}

Overview Overview::cropped(const Box& box) const {
  return {resample(*this, grid.cropped(box.clipped(Box::whole(size())))), scan, scale, padding};
}

OverviewMaker::OverviewMaker(DeviceScan& scan, i64 slab_voxels, Progress progress)
    : scan_(scan),
      grid_(working_grid(scan.size(), scan.header().geometry.voxel_shape())),
      slab_voxels_(slab_voxels),
      progress_(std::move(progress)) {}

Overview OverviewMaker::whole(i64 max_voxels) {
  // This overview only shows where the teeth are, for which two rows and two slices of each block will do.
  constexpr int kRowsPerBlock = 2;
  const Grid grid = binned_grid(grid_, Box::whole(grid_.size), max_voxels);
  const Int3 bin = bin_of(grid, grid_);
  const Image<float> values = bin_scan(grid, ceil_div(min(bin.y, bin.z), kRowsPerBlock));
  const Padding padding = find_padding(values.executor(), {values.data(), values.size(), {}});
  padding_ = padding.value;
  return to_overview(values, padding.range);
}

Overview OverviewMaker::part(const Box& region, int min_factor, i64 max_voxels) {
  const Image<float> values =
      bin_scan(binned_grid(grid_, region.clipped(Box::whole(grid_.size)), max_voxels, min_factor), 1);
  return to_overview(values, *robust_range(values.executor(), {values.data(), values.size(), {}, padding_}));
}

Image<float> OverviewMaker::bin_scan(const Grid& onto, int stride) {
  constexpr double kUsualPasses = 2;
  Image values(Volume<float>(scan_.executor(), onto.size), onto);
  const Int3 bin = bin_of(onto, grid_);
  const int depth = onto.size.z;
  const auto layers = static_cast<int>(clamp<i64>(slab_voxels_ / (slice_area(grid_.size) * bin.z), 1, depth));
  for (int z = 0; z < depth; z += layers) {
    const int count = min(layers, depth - z);
    const Box source = covering(Box::whole(onto.size).slices(z, z + count), onto, grid_);
    bin_values(scan_.executor(), scan_.slices(source.low.z, min(source.high.z, grid_.size.z)),
               {source.low.x, source.low.y, 0}, bin, values.view().slices(z, count), stride);
    progress_(min((passes_ + static_cast<double>(z + count) / depth) / kUsualPasses, 1.0));
  }
  ++passes_;
  return values;
}

Overview OverviewMaker::to_overview(const Image<float>& values, IntensityScale scale) const {
  const StoredView stored{values.data(), values.size(), {}, padding_};
  if (scale.empty()) throw input_error("shows nothing: its voxels are constant, missing, or those of a mask");
  // Intensity 0 means no data. The padding may be clipped air around a cylindrical mount, so the scale is
  // extended down towards it, by at most twice the range.
  if (padding_ < scale.low) scale.low = max(padding_, scale.low - 2 * (scale.high - scale.low));
  return {{to_intensities(values.executor(), stored, Box::whole(values.size()), scale), values.grid},
          grid_,
          scale,
          padding_};
}

}  // namespace gpuseg::tooth
