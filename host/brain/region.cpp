#include "host/brain/region.h"

#include "host/core/error.h"
#include "kernels/core/masked_loops.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr i64 kMaxVoxels = i64{1} << 29;
constexpr i64 kMinVoxels = 2000;
constexpr double kMinCavityMl = 100;
constexpr double kMaxStrippedFill = 0.86;  // of its bounding box; a slice of a brain fills about 0.8

Float3 plausible_voxel(Float3 stated, Int3 extent, bool is_stated, bool is_field) {
  constexpr float kSmallest = 50;  // mm along the longest side
  constexpr float kLargest = 500;
  constexpr float kTypicalBrain = 175;
  constexpr float kTypicalField = 240;  // where the background is not constant
  const Float3 sides = to_float(extent) * stated;
  const float longest = max(sides.x, max(sides.y, sides.z));
  Float3 voxel = is_stated && longest >= kSmallest && longest <= kLargest
                     ? stated
                     : stated * ((is_field ? kTypicalField : kTypicalBrain) / longest);
  for (int axis = 0; axis < 3; ++axis)
    voxel[axis] = std::isfinite(voxel[axis]) ? clamp(voxel[axis], 0.05F, 20.0F) : 1;
  return voxel;
}

/// The permutation and mirroring that bring a grid's axes nearest to the world's.
Orientation upright_orientation(const Geometry& geometry) {
  Orientation upright;
  if (!geometry.is_placed()) return upright;
  const Affine to_world = geometry.voxel_to_world();
  const Float3 sides = geometry.voxel_shape();
  std::array<int, 3> order{0, 1, 2};
  double best = 0;
  do {
    double alignment = 0;
    for (int axis = 0; axis < 3; ++axis)
      alignment += std::abs(to_world[axis][order[axis]]) / sides[order[axis]];
    if (alignment > best) best = alignment, upright.source = {order[0], order[1], order[2]};
  } while (std::ranges::next_permutation(order).found);
  for (int axis = 0; axis < 3; ++axis)
    upright.mirrored[axis] = to_world[axis][upright.source[axis]] < 0 ? 1 : 0;
  return upright;
}

/// A region with its values and their place, and no mask yet.
Region turned(DeviceScan& scan, const Orientation& orientation) {
  const Geometry& geometry = scan.header().geometry;
  Region region;
  region.orientation = orientation;
  region.values = scan.whole();
  region.voxel_mm = orientation.permuted(geometry.voxel_shape());
  const Affine to_world = geometry.voxel_to_world();
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis)
      region.to_world[row][axis] =
          to_world[row][orientation.source[axis]] * (1 - 2 * orientation.mirrored[axis]);
  }
  if (orientation.is_identity()) return region;
  with_voxel_type(region.values.encoding.type, [&]<class T>(T) {
    using Bits = std::conditional_t<std::is_same_v<T, i16>, u16, T>;
    const auto voxels = std::make_shared<Volume<Bits>>(reoriented<Bits>(
        scan.executor(), {static_cast<const Bits*>(region.values.data), scan.size()}, orientation));
    region.values = {voxels->data(), voxels->size(), region.values.encoding};
    region.storage = voxels;
  });
  return region;
}

Mask upload_mask(Executor& executor, const std::vector<u8>& bytes, Int3 size,
                 const Orientation& orientation) {
  return bytes_at_least(reoriented(Volume<u8>::upload(executor, bytes, size), orientation), 1);
}

/// The voxels that differ from a constant background, with their holes filled, since dark CSF may round to
/// the background's value.
Mask foreground(Executor& executor, const StoredView& values) {
  StoredView stripped = values;
  stripped.padding = corner_value(executor, stripped);
  if (std::isnan(stripped.padding)) stripped.padding = 0;
  return fill_holes(present_voxels(executor, stripped)) & present_voxels(executor, values);
}

/// Whether there is a skull and a scalp: much bright matter well outside the cavity.
bool shows_whole_head(const HeadView& view) {
  constexpr int kMarginCells = 3;
  constexpr float kBright = 0.35F;    // of the view's level
  constexpr double kMinShare = 0.08;  // of the cavity; a head has over 0.3
  const Mask outer = intensities_between(view.intensities, nearest_int(kBright * view.level)) -
                     dilate(view.cavity, kMarginCells);
  return static_cast<double>(measure(outer).voxels) > kMinShare * static_cast<double>(view.cavity_cells);
}

/// The cavity on the scan's grid. Only its surface needs interpolation.
Mask cavity_voxels(const HeadView& view, Int3 size) {
  const GridMap to_cells = view.from_scan({});
  const Mask core = resample(erode(view.cavity, 1), to_cells, size);
  return core | select(resample(dilate(view.cavity, 1), to_cells, size) - core,
                       InCavity{{view.probabilities.view(), to_cells}});
}

/// A stripped brain is its own mask, unless resampling or noise has left a faint background around it.
Mask without_faint_background(Mask foreground, const Volume<u16>& intensities, float level) {
  constexpr float kFaint = 0.08F;     // of the level; CSF has about 0.3
  constexpr double kMaxShare = 0.04;  // of the foreground, that may be so dark
  Mask brain =
      fill_holes(major_components(intensities_between(intensities, nearest_int(kFaint * level)), 0.01F)) &
      foreground;
  const bool faint = static_cast<double>(measure(brain).voxels) <
                     (1 - kMaxShare) * static_cast<double>(measure(foreground).voxels);
  return faint ? std::move(brain) : std::move(foreground);
}

}  // namespace

IntensityScale signal_scale(Executor& executor, const StoredView& values, const Mask& mask) {
  const IntensityScale range = robust_range(executor, values, &mask);
  if (range.empty()) throw not_a_scan();
  // A scan that was shifted or standardised has lost its zero. In a T1 scan that lies just below the darkest
  // CSF.
  const float width = range.high - range.low;
  const bool keeps_zero = range.low > -0.1F * width && range.low < 0.6F * width;
  return {keeps_zero ? 0 : range.low - 0.03F * width, range.high + 0.3F * width};
}

Region find_region(DeviceScan& scan, const std::vector<u8>* given, bool with_priors) {
  if (voxel_count(scan.size()) > kMaxVoxels)
    throw input_error("has {} voxels; a brain scan may have up to 2²⁹", voxel_count(scan.size()));
  Executor& executor = scan.executor();
  Region region = turned(scan, with_priors ? upright_orientation(scan.header().geometry) : Orientation());
  const Int3 size = region.values.size;
  const bool needs_view = given == nullptr || with_priors;
  Mask specimen = needs_view ? foreground(executor, region.values) : Mask();
  if (given != nullptr)
    region.mask = present_voxels(executor, region.values) &
                  upload_mask(executor, *given, scan.size(), region.orientation);
  const MaskMeasures measures = measure(given != nullptr ? region.mask : specimen);
  if (measures.voxels == 0 && given == nullptr)
    throw input_error("shows nothing: its voxels are all alike or missing");
  if (measures.voxels < kMinVoxels) {
    throw input_error(
        "shows no brain: {} of its voxels {}", measures.voxels,
        given != nullptr ? "lie in the mask; does the mask belong to it?" : "differ from the background");
  }
  const bool fills_its_box =
      given == nullptr && static_cast<double>(measures.voxels) >
                              kMaxStrippedFill * static_cast<double>(voxel_count(measures.box.size()));
  region.voxel_mm = plausible_voxel(region.voxel_mm, measures.box.size(),
                                    scan.header().geometry.spacing_mm().has_value(), fills_its_box);
  if (!needs_view) return region;

  region.view_scale = signal_scale(executor, region.values, given != nullptr ? region.mask : specimen);
  const Volume<u16> intensities =
      masked(to_intensities(executor, region.values, Box::whole(size), region.view_scale), specimen);
  const HeadView& view = region.view.emplace(intensities, region.voxel_mm);
  if (given != nullptr) return region;

  // The network knows only people. Whatever else has a constant background is taken to be stripped.
  region.extracted = (view.is_recognised() || fills_its_box) && shows_whole_head(view);
  if (region.extracted && static_cast<double>(view.cavity_cells) * HeadView::kCellMl < kMinCavityMl)
    throw input_error(
        "shows no human head; for another specimen, give --mask, and a model from `gpuseg train`");
  region.mask = region.extracted ? specimen & cavity_voxels(view, size)
                                 : without_faint_background(std::move(specimen), intensities, view.level);
  if (measure(region.mask).voxels < kMinVoxels)
    throw input_error("shows no brain: too little of it is brighter than the background");
  return region;
}

}  // namespace gpuseg::brain
