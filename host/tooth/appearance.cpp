#include "host/tooth/appearance.h"

#include "host/core/error.h"
#include "kernels/image/blur.h"
#include "kernels/image/resample.h"
#include "kernels/image/smooth.h"

namespace gpuseg::tooth {
namespace {

/// For tissues that are too thin to have a core, in multiples of dentine's contrast above air.
constexpr float kUsualEnamel = 1.6F;
constexpr float kUsualFilling = 2.5F;
/// With given levels, surroundings that exceed the background by this share of the contrast are a mount.
constexpr float kMinMountContrast = 0.2F;

Deferred<float> blur_of(const Overview& overview, float contrast) {
  static constexpr float kPresmoothing = 1;  // voxels
  static constexpr float kMinBlur = 0.3F;    // that of a voxel's own width
  const Volume<u16> smoothed =
      smooth(overview.intensities, along_axes(kPresmoothing, overview.voxel_shape()));
  return [blur = edge_blur(smoothed, static_cast<int>(contrast / 2))] {
    return sqrtf(max(square(blur()) - square(kPresmoothing), square(kMinBlur)));
  };
}

}  // namespace

float smoothing_for(float noise, float blur) {
  // Smoothing by a third of the blur widens edges by only 5%.
  return min(max(1.65F * sqrtf(noise), blur / 3), GaussianTaps::kMaxSigma);
}

Appearance::Appearance(const Recognition& found, const Overview& overview, const std::optional<Levels>& given)
    : contrast(found.contrast()) {
  const NetworkView& view = found.view;
  const Deferred<float> edges = blur_of(overview, contrast);
  const Mask core = bytes_between(view.cores, kDentine, kDentine);
  dentine = resample(core, view.grid.to(overview).inverse(), overview.box.size());
  noise = *estimate_noise(overview.intensities, dentine);
  blur = edges();

  const float outside = view.levels[kOutside].value_or(view.air);
  rules.typical = {outside, view.levels[kEnamel].value_or(view.air + kUsualEnamel * contrast),
                   found.dentine(), view.levels[kPulp].value_or(outside),
                   view.levels[kFilling].value_or(view.air + kUsualFilling * contrast)};
  std::ranges::fill(rules.min_excess.of, -INFINITY);
  const auto value_of = [&](ToothLabel tissue) { return overview.scale.value_of(rules.typical.of[tissue]); };
  const auto if_present = [&](ToothLabel tissue) {
    return view.levels[tissue] ? std::optional(value_of(tissue)) : std::nullopt;
  };
  levels = {value_of(kOutside), value_of(kPulp), value_of(kDentine), if_present(kEnamel),
            if_present(kFilling)};
  if (!given) return;

  if (!(std::abs(overview.scale.intensity_of(given->dentine) - found.dentine()) < contrast))
    throw input_error("has dentine at {:g}, which does not fit the level {:g} of --levels", levels.dentine,
                      given->dentine);
  const auto fix = [&](ToothLabel tissue, std::optional<double> value) {
    if (!value) return;
    rules.typical.of[tissue] = static_cast<float>(overview.scale.intensity_of(*value));
    rules.min_excess.of[tissue] = tissue == kOutside ? kMinMountContrast * contrast : INFINITY;
  };
  fix(kOutside, given->background), fix(kPulp, given->pulp), fix(kDentine, given->dentine);
  fix(kEnamel, given->enamel), fix(kFilling, given->filling);
  levels = {given->background, given->pulp, given->dentine, given->enamel ? given->enamel : levels.enamel,
            given->filling ? given->filling : levels.filling};
}

}  // namespace gpuseg::tooth
