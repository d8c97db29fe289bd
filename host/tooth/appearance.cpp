#include "host/tooth/appearance.h"

#include "kernels/image/components.h"
#include "kernels/image/mask.h"

namespace gpuseg::tooth {
namespace {

// Shares of the contrast between dentine and the background.
constexpr float kDentineSpread = 0.25F;  // to either side of its level, with cupping
constexpr float kDenseHolder = 0.6F;     // a brighter plateau could be poorly mineralised dentine
constexpr float kSameMaterial = 0.12F;
// Heights above dentine, as multiples of dentine's above the darkest material.
constexpr float kDimmestEnamel = 0.28F;  // clipped enamel in cone-beam scans reaches 0.35
constexpr float kDimmestFilling = 2.3F;  // enamel in a wet tooth reaches 1.5

Mask intensities_around(const Volume<u16>& intensities, float level, float spread) {
  return intensities_between(intensities, static_cast<int>(level - spread), static_cast<int>(level + spread));
}

void smooth_as_needed(const Overview& overview, const Survey& survey, Appearance& look) {
  constexpr float kMinCalming = 1;  // voxels
  const float contrast = survey.contrast();
  const Volume<u16> raw = overview.intensities(survey.crop);
  look.calm = smooth(raw, along_axes(kMinCalming, overview.voxel_shape));
  const Mask core = erode(intensities_around(look.calm, survey.dentine, kDentineSpread * contrast), 2);
  look.noise = noise_in(raw, core);
  look.blur = sqrtf(
      max(square(edge_blur(look.calm, static_cast<int>(contrast / 2))) - square(kMinCalming), square(0.4F)));

  const float sigma = smoothing_for(look.noise / contrast, look.blur);
  const float calming = clamp(1.3F * sigma, kMinCalming, GaussianTaps::kMaxSigma);
  look.intensities = smooth(raw, along_axes(sigma, overview.voxel_shape));
  if (calming > kMinCalming) look.calm = smooth(raw, along_axes(calming, overview.voxel_shape));
  look.noise_left = noise_in(look.intensities, core);
  look.reach = nearest_int(2.5F * sqrtf(square(look.blur) + square(sigma))) + 1;

  // A tenth of an edge's steepest slope, and what noise adds to any slope.
  const float steepest = contrast / (2.5F * sqrtf(square(look.blur) + square(calming)));
  look.flat = flat_voxels(look.calm, steepest / 10 + 1.2F * noise_in(look.calm, core));
}

/// Enamel, from the plateaus that are brighter than dentine, and a filling, which may be too small to have
/// one. Either may be absent.
void find_bright_levels(const IntensityHistogram& plateaus, const IntensityHistogram& hard, int reach,
                        Levels& levels) {
  constexpr double kMinShare = 0.002;  // of dentine's plateau
  const auto dentine = static_cast<float>(levels.dentine);
  const auto height = static_cast<float>(dentine - min(levels.background, levels.pulp));
  const auto enough =
      static_cast<i64>(
          kMinShare *
          static_cast<double>(plateaus.between(dentine - height / 4, dentine + height / 4).total())) +
      8;
  const float ceiling = dentine + kDimmestFilling * height;
  if (const IntensityHistogram fillings = hard.between(ceiling, INFINITY);
      fillings.total() > voxel_count(all_axes(reach))) {
    levels.filling = fillings.quantile(0.7);
  }
  if (const IntensityHistogram enamel = plateaus.between(dentine + kDimmestEnamel * height, ceiling);
      enamel.total() > enough) {
    // Once more without the thin enamel that blur has dimmed.
    levels.enamel = enamel.between((dentine + enamel.median()) / 2, ceiling).median();
  }
}

/// The plateaus that are not tooth. A dense one counts only if it leaves the crop, as a stand must.
Mask surroundings_plateaus(const Appearance& look, const Survey& survey) {
  const Mask plateaus =
      erode(look.flat & intensities_between(look.calm, 0, static_cast<int>(survey.holder_limit)), 1);
  const auto dense_from = static_cast<int>(survey.background + kDenseHolder * survey.contrast());
  if (survey.holder_limit <= static_cast<float>(dense_from)) return plateaus.clone();
  const Mask dense = plateaus & intensities_between(look.calm, dense_from);
  return (plateaus - dense) |
         (dense & connected_to(dilate(dense, 2), border_mask(dense.executor(), dense.size())));
}

}  // namespace

float smoothing_for(float noise, float blur) {
  // Smoothing by a third of the blur widens edges by only 5%.
  return min(max(1.8F * sqrtf(noise), blur / 3), GaussianTaps::kMaxSigma);
}

Levels converted(const Levels& levels, const std::function<double(double)>& convert) {
  const auto if_present = [&](std::optional<double> level) {
    return level ? std::optional(convert(*level)) : std::nullopt;
  };
  return {convert(levels.background), convert(levels.pulp), convert(levels.dentine),
          if_present(levels.enamel), if_present(levels.filling)};
}

Materials Appearance::materials() const {
  Materials m{surroundings.view(), dentine.view(), 2, {}, {}};
  for (const auto& [level, label] : {std::pair{levels.enamel, kEnamel}, {levels.filling, kFilling}}) {
    if (!level) continue;
    for (int i = m.count++ - 2; i < 2; ++i) {
      m.above_dentine[i] = static_cast<float>(*level - levels.dentine);
      m.labels[i] = label;
    }
  }
  return m;
}

Appearance examine(const Overview& overview, const Survey& survey, const std::optional<Levels>& given) {
  Appearance look;
  smooth_as_needed(overview, survey, look);
  const int cell_shift = look.reach <= 5 ? 2 : 3;  // a cell and its neighbours must reach past an edge
  const float tolerance = kSameMaterial * survey.contrast();

  Mask holders = surroundings_plateaus(look, survey);
  Mask dentine = Mask::none(*overview.executor, look.flat.size());
  if (given) {
    look.levels = converted(*given, [&](double value) { return overview.scale.intensity_of(value); });
    holders = holders & intensities_between(look.calm, static_cast<int>(survey.background + 2 * tolerance));
  } else {
    const Mask hard = intensities_between(look.calm, static_cast<int>(survey.holder_limit));
    dentine =
        hard & look.flat & intensities_around(look.calm, survey.dentine, kDentineSpread * survey.contrast());
    const IntensityHistogram own(look.calm, dentine);
    look.levels = {survey.background, survey.pulp, own.total() > 0 ? own.median() : survey.dentine, {}, {}};
    find_bright_levels({look.calm, hard & look.flat}, {look.calm, hard}, look.reach, look.levels);
  }
  const int background = clamp(static_cast<int>(survey.background), 0, kMaxIntensity);
  look.surroundings =
      brightest_level_map(look.calm, holders, cell_shift, background, static_cast<int>(tolerance));
  look.dentine = mean_level_map(look.calm, dentine, cell_shift, static_cast<int>(look.levels.dentine));
  return look;
}

}  // namespace gpuseg::tooth
