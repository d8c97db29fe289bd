#include "host/brain/extraction.h"

#include "host/core/error.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr i64 kMaxVoxels = i64{1} << 29;
constexpr i64 kMinVoxels = 2000;
constexpr double kMinCavityMl = 100;
/// A foreground that fills over this share of its bounding box is taken for the whole field of view, and not
/// for a stripped brain. A slab of a brain fills about 0.8.
constexpr double kMaxStrippedFill = 0.86;

Float3 plausible_voxel(Float3 stated, Int3 extent, bool is_stated, bool is_field) {
  // The header's voxel size is trusted if it makes the foreground from kSmallest to kLargest mm long.
  // Otherwise it is scaled to make the foreground kTypicalBrain mm long.
  constexpr float kSmallest = 50;
  constexpr float kLargest = 500;
  constexpr float kTypicalBrain = 175;
  // A foreground that is the whole field of view is scaled to this many mm instead.
  constexpr float kTypicalField = 240;
  const float longest = largest(to_float(extent) * stated);
  Float3 voxel = is_stated && longest >= kSmallest && longest <= kLargest
                     ? stated
                     : stated * ((is_field ? kTypicalField : kTypicalBrain) / longest);
  for (int axis = 0; axis < 3; ++axis)
    voxel[axis] = std::isfinite(voxel[axis]) ? clamp(voxel[axis], 0.05F, 20.0F) : 1;
  return voxel;
}

/// Starts an extraction with the scan's values and grids. With `reorder`, it copies the values so that their
/// axes lie as near as they can to the world's.
Extraction place_values(DeviceScan& scan, bool reorder) {
  const Geometry& geometry = scan.header().geometry;
  Extraction found;
  found.scan = geometry.nifti_grid();
  // The origin is dropped, so that the head's place in the scanner changes no label.
  found.scan.to_world.origin = {};
  if (!std::isnormal(found.scan.voxel_volume())) found.scan = {scan.size()};
  found.grid = reorder ? found.scan.reoriented() : found.scan;
  found.values = scan.whole();
  const Grid in_mm = Grid::upright(scan.size(), to_double(geometry.voxel_shape()));
  found.voxel_mm = to_float(Grid{{}, in_mm.to_world * voxel_to_voxel(found.grid, found.scan)}.spacing());
  if (found.grid.to_world == found.scan.to_world) return found;
  with_voxel_type(found.values.encoding.type, [&]<class T>(T) {
    using Bits = std::conditional_t<std::is_same_v<T, i16>, u16, T>;
    const ImageView<Bits> stored{
        scan.executor(), {static_cast<const Bits*>(found.values.data), scan.size()}, found.scan};
    const auto voxels = std::make_shared<Image<Bits>>(resample(stored, found.grid));
    found.values = {voxels->data(), voxels->size(), found.values.encoding};
    found.storage = voxels;
  });
  return found;
}

/// Returns the voxels that differ from a constant background, with their holes filled, since dark CSF may
/// round to the background's value.
Mask foreground(Executor& executor, const StoredView& values) {
  const Pending<float> background = corner_value(executor, values, 0);
  Mask filled = fill_holes(present_voxels(executor, values, background.parameter()));
  return values.encoding.type == VoxelType::kF32 ? filled & present_voxels(executor, values)
                                                 : std::move(filled);
}

/// A mask that may become the brain's, with its extent and the range of the values in it.
struct Candidate {
  Mask mask;
  Pending<MaskMeasures> extent;
  Pending<IntensityScale> range;

  Candidate(Mask voxels, const StoredView& values)
      : mask(std::move(voxels)), extent(measure(mask)), range(robust_range(mask.executor(), values, &mask)) {}

  /// Returns a scale on which intensity is proportional to the MR signal, as far as its zero can be
  /// estimated, with headroom for bias correction. Throws InputError if the values are all alike.
  [[nodiscard]] IntensityScale signal_scale() const {
    if (range->empty()) throw not_a_scan();
    // A scan that was shifted or standardised has lost its zero. In a T1 scan that lies just below the
    // darkest CSF.
    const float width = range->high - range->low;
    const bool keeps_zero = range->low > -0.1F * width && range->low < 0.6F * width;
    return {keeps_zero ? 0 : range->low - 0.03F * width, range->high + 0.3F * width};
  }
};

/// Returns the voxels of the given mask that hold data, or without a mask the foreground. Throws InputError
/// if there are too few.
Candidate first_candidate(Executor& executor, const Extraction& found, const std::vector<u8>* given) {
  const auto given_voxels = [&] {
    const Image bytes(Volume<u8>::upload(executor, *given, found.scan.size), found.scan);
    return present_voxels(executor, found.values) & bytes_between(resample(bytes, found.grid), 1);
  };
  Candidate first(given == nullptr ? foreground(executor, found.values) : given_voxels(), found.values);
  const i64 voxels = first.extent->voxels;
  if (voxels == 0 && given == nullptr)
    throw input_error("shows nothing: its voxels are all alike or missing");
  if (voxels < kMinVoxels) {
    throw input_error(
        "shows no brain: {} of its voxels {}", voxels,
        given != nullptr ? "lie in the mask; does the mask belong to it?" : "differ from the background");
  }
  return first;
}

/// Returns the intracranial cavity on `grid`. Only the voxels near its surface need interpolation. Throws
/// InputError if it is too small for a person's.
Mask cavity_voxels(const HeadAnatomy& head, const Grid& grid) {
  if (static_cast<double>(head.cavity_cells) * HeadAnatomy::kCellMl < kMinCavityMl)
    throw input_error(
        "shows no human head; for another specimen, give `mask`, and a model from `gpuseg train`");
  const auto on_grid = [&](Mask cells) {
    return resample(Image(std::move(cells), head.grid()), grid, {.beyond = Beyond::kNearest});
  };
  const Mask core = on_grid(erode(head.cavity, 1));
  return core | select(on_grid(dilate(head.cavity, 1)) - core, InCavity{head.seen_from(grid)});
}

/// A stripped brain is its own mask, unless resampling or noise has left a faint background around it.
/// `counts` is the histogram of the intensities.
Candidate without_faint_background(Candidate foreground, const StoredView& values,
                                   const Volume<u16>& intensities, Histogram counts, float level) {
  // A voxel is faint if it has under this share of the head's typical intensity, `level`. CSF has about 0.3.
  constexpr float kFaint = 0.08F;
  // The faint background is removed only if it makes up over this share of the foreground.
  constexpr double kMaxShare = 0.04;
  if (counts.quantile(kMaxShare / 2) > kFaint * level) return foreground;
  const Mask bright = intensities_from(intensities, max(nearest_int(kFaint * level), 1), foreground.mask);
  Candidate brain(fill_holes(major_components(bright, 0.01F)) & foreground.mask, values);
  const bool faint = static_cast<double>(brain.extent->voxels) <
                     (1 - kMaxShare) * static_cast<double>(foreground.extent->voxels);
  return faint ? std::move(brain) : std::move(foreground);
}

/// Measures the noise in the air, which is all that lies clear of the head's matter and holds data.
Deferred<float> deviation_of_air(const Image<u16>& intensities, const Mask& present,
                                 const HeadAnatomy& head) {
  constexpr int kMarginCells = 3;
  const Image air(~dilate(head.matter | head.cavity, kMarginCells), head.grid());
  return [noise = estimate_noise(intensities,
                                 present & resample(air, intensities.grid, {.beyond = Beyond::kNearest})),
          step = static_cast<float>(head.scale.step())] { return std::isfinite(*noise) ? *noise * step : 0; };
}

Extraction with_mask(Extraction found, Candidate chosen) {
  if (chosen.extent->voxels < kMinVoxels)
    throw input_error("shows no brain: too little of it is brighter than the background");
  found.box = chosen.extent->box;
  found.scale = chosen.signal_scale();
  found.mask = std::move(chosen.mask);
  return found;
}

}  // namespace

Extraction extract_brain(DeviceScan& scan, const std::vector<u8>* given, bool with_priors) {
  if (voxel_count(scan.size()) > kMaxVoxels)
    throw input_error("has {} voxels; a brain scan may have up to 2²⁹", voxel_count(scan.size()));
  Extraction found = place_values(scan, with_priors);
  Candidate first = first_candidate(scan.executor(), found, given);
  const MaskMeasures extent = *first.extent;
  const bool fills_its_box =
      given == nullptr && static_cast<double>(extent.voxels) >
                              kMaxStrippedFill * static_cast<double>(voxel_count(extent.box.size()));
  found.voxel_mm = plausible_voxel(found.voxel_mm, extent.box.size(),
                                   scan.header().geometry.spacing_mm().has_value(), fills_its_box);
  if (given != nullptr && !with_priors) return with_mask(std::move(found), std::move(first));

  const IntensityScale scale = first.signal_scale();
  const Mask specimen = given != nullptr ? foreground(scan.executor(), found.values) : Mask();
  Image intensities(to_intensities(given != nullptr ? specimen : first.mask, found.values, {}, scale),
                    found.grid);
  if (with_priors) found.stripes = find_stripes(intensities);
  remove_stripes(found.stripes, {}, intensities);
  const PendingHistogram counts = sampled_histogram(intensities);
  const HeadAnatomy& head = found.anatomy.emplace(recognise_head(intensities, scale, found.voxel_mm));
  if (given != nullptr) return with_mask(std::move(found), std::move(first));

  // The U-Net knows only people. Anything else that has a constant background is taken to be stripped.
  found.whole_head =
      (head.is_recognised() || head.has_human_skull() || fills_its_box) && head.shows_whole_head;
  if (found.whole_head) found.air_deviation = deviation_of_air(intensities, first.mask, head);
  Candidate brain = found.whole_head ? Candidate(first.mask & cavity_voxels(head, found.grid), found.values)
                                     : without_faint_background(std::move(first), found.values, intensities,
                                                                *counts, head.level);
  return with_mask(std::move(found), std::move(brain));
}

}  // namespace gpuseg::brain
