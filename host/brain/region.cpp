#include "host/brain/region.h"

#include "host/brain/extraction.h"
#include "host/core/error.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr i64 kMaxVoxels = i64{1} << 29;
constexpr i64 kMinVoxels = 2000;

Float3 plausible_voxel(Float3 stated, Int3 extent) {
  constexpr float kSmallest = 50;  // mm along the longest side
  constexpr float kLargest = 500;
  constexpr float kTypical = 175;
  const Float3 sides = to_float(extent) * stated;
  const float longest = max(sides.x, max(sides.y, sides.z));
  Float3 voxel = longest >= kSmallest && longest <= kLargest ? stated : stated * (kTypical / longest);
  for (int axis = 0; axis < 3; ++axis)
    voxel[axis] = std::isfinite(voxel[axis]) ? clamp(voxel[axis], 0.05F, 20.0F) : 1;
  return voxel;
}

Mask upload_mask(Executor& executor, const std::vector<u8>& bytes, Int3 size) {
  const auto uploaded = Volume<u8>::upload(executor, bytes, size);
  return present_voxels(executor, {uploaded.data(), size, {VoxelType::kU8}, 0});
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

Region find_region(DeviceScan& scan, const std::vector<u8>* given) {
  if (voxel_count(scan.size()) > kMaxVoxels)
    throw input_error("has {} voxels; a brain scan may have up to 2²⁹", voxel_count(scan.size()));
  Executor& executor = scan.executor();
  Region region{scan.whole(), {}, false, {}};
  if (given != nullptr) {
    region.mask = present_voxels(executor, region.values) & upload_mask(executor, *given, scan.size());
  } else {
    StoredView stripped = region.values;
    stripped.padding = corner_value(executor, stripped);
    if (std::isnan(stripped.padding)) stripped.padding = 0;
    // Dark CSF may round to the background's value.
    region.mask = fill_holes(present_voxels(executor, stripped)) & present_voxels(executor, region.values);
  }
  const MaskMeasures measures = measure(region.mask);
  if (measures.voxels == 0 && given == nullptr)
    throw input_error("shows nothing: its voxels are all alike or missing");
  if (measures.voxels < kMinVoxels) {
    throw input_error(
        "shows no brain: {} of its voxels {}", measures.voxels,
        given != nullptr ? "lie in the mask; does the mask belong to it?" : "differ from the background");
  }
  region.voxel_mm = plausible_voxel(scan.header().geometry.voxel_shape(), measures.box.size());
  if (given != nullptr || !may_be_whole_head(region.mask, region.voxel_mm)) return region;

  const IntensityScale scale = signal_scale(executor, region.values, region.mask);
  if (const std::optional<Mask> brain = extract_brain(
          masked(to_intensities(executor, region.values, Box::whole(scan.size()), scale), region.mask),
          region.voxel_mm)) {
    region.mask = region.mask & *brain;
    region.extracted = true;
  }
  return region;
}

}  // namespace gpuseg::brain
