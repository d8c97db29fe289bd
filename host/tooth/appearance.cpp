#include "host/tooth/appearance.h"

#include "kernels/image/components.h"
#include "kernels/image/mask.h"

namespace gpuseg::tooth {
namespace {

// Fractions of the contrast between dentine and the background.
constexpr float kDentineSpread = 0.25F;  // to either side of its level, with cupping
constexpr float kDenseHolder = 0.6F;     // a brighter plateau could be poorly mineralised dentine
constexpr float kSameMaterialTolerance = 0.12F;
// Heights: (level − dentine) / (dentine − darkest material).
constexpr float kMinEnamelHeight = 0.28F;  // clipped enamel in cone-beam scans reaches 0.35
constexpr float kMinFillingHeight = 2.3F;  // enamel in a wet tooth reaches 1.5

Mask intensities_around(const Volume<u16>& intensities, float level, float spread) {
  return intensities_between(intensities, static_cast<int>(level - spread), static_cast<int>(level + spread));
}

void estimate_noise_and_smooth(const Overview& overview, const Survey& survey, Appearance& appearance) {
  constexpr float kMinPresmoothing = 1;  // voxels
  const float contrast = survey.contrast();
  const Volume<u16> raw = overview.intensities(survey.crop);
  appearance.presmoothed = smooth(raw, along_axes(kMinPresmoothing, overview.voxel_shape));
  const Mask core =
      erode(intensities_around(appearance.presmoothed, survey.dentine, kDentineSpread * contrast), 2);
  appearance.noise = estimate_noise(raw, core);
  appearance.blur = sqrtf(max(
      square(edge_blur(appearance.presmoothed, static_cast<int>(contrast / 2))) - square(kMinPresmoothing),
      square(0.4F)));

  const float sigma = smoothing_for(appearance.noise / contrast, appearance.blur);
  const float presmoothing = clamp(1.3F * sigma, kMinPresmoothing, GaussianTaps::kMaxSigma);
  appearance.intensities = smooth(raw, along_axes(sigma, overview.voxel_shape));
  if (presmoothing > kMinPresmoothing)
    appearance.presmoothed = smooth(raw, along_axes(presmoothing, overview.voxel_shape));
  appearance.residual_noise = estimate_noise(appearance.intensities, core);
  appearance.reach = nearest_int(2.5F * sqrtf(square(appearance.blur) + square(sigma))) + 1;

  // A voxel is flat if its gradient is under a tenth of an edge's steepest, plus an allowance for noise.
  const float steepest = contrast / (2.5F * sqrtf(square(appearance.blur) + square(presmoothing)));
  appearance.flat = flat_voxels(appearance.presmoothed,
                                steepest / 10 + 1.2F * estimate_noise(appearance.presmoothed, core));
}

/// Estimates the enamel level from the plateaus that are brighter than dentine. The filling level comes from
/// all hard voxels, since a filling may be too small to have a plateau. Either may be absent.
void find_bright_levels(const IntensityHistogram& plateaus, const IntensityHistogram& hard, int reach,
                        Levels& levels) {
  constexpr double kMinShare = 0.002;  // of dentine's plateau
  const auto dentine = static_cast<float>(levels.dentine);
  const auto height = static_cast<float>(dentine - min(levels.background, levels.pulp));
  const auto min_voxels =
      static_cast<i64>(
          kMinShare *
          static_cast<double>(plateaus.between(dentine - height / 4, dentine + height / 4).total())) +
      8;
  const float ceiling = dentine + kMinFillingHeight * height;
  if (const IntensityHistogram fillings = hard.between(ceiling, INFINITY);
      fillings.total() > voxel_count(all_axes(reach))) {
    levels.filling = fillings.quantile(0.7);
  }
  if (const IntensityHistogram enamel = plateaus.between(dentine + kMinEnamelHeight * height, ceiling);
      enamel.total() > min_voxels) {
    // Take the median again, without the thin enamel that blur has dimmed.
    levels.enamel = enamel.between((dentine + enamel.median()) / 2, ceiling).median();
  }
}

/// The plateaus outside the teeth: air, liquid or a specimen holder. A dense one counts only if it reaches
/// the crop's border, as a holder must.
Mask surroundings_plateaus(const Appearance& appearance, const Survey& survey) {
  const Mask plateaus =
      erode(appearance.flat &
                intensities_between(appearance.presmoothed, 0, static_cast<int>(survey.holder_threshold)),
            1);
  const auto dense_from = static_cast<int>(survey.background + kDenseHolder * survey.contrast());
  if (survey.holder_threshold <= static_cast<float>(dense_from)) return plateaus.clone();
  const Mask dense = plateaus & intensities_between(appearance.presmoothed, dense_from);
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

Appearance estimate_appearance(const Overview& overview, const Survey& survey,
                               const std::optional<Levels>& given) {
  Appearance appearance;
  estimate_noise_and_smooth(overview, survey, appearance);
  const int cell_shift = appearance.reach <= 5 ? 2 : 3;  // a cell and its neighbours must reach past an edge
  const float tolerance = kSameMaterialTolerance * survey.contrast();

  Mask holders = surroundings_plateaus(appearance, survey);
  Mask dentine = Mask::none(*overview.executor, appearance.flat.size());
  if (given) {
    appearance.levels = converted(*given, [&](double value) { return overview.scale.intensity_of(value); });
    holders = holders & intensities_between(appearance.presmoothed,
                                            static_cast<int>(survey.background + 2 * tolerance));
  } else {
    const Mask hard = intensities_between(appearance.presmoothed, static_cast<int>(survey.holder_threshold));
    dentine = hard & appearance.flat &
              intensities_around(appearance.presmoothed, survey.dentine, kDentineSpread * survey.contrast());
    const IntensityHistogram own(appearance.presmoothed, dentine);
    appearance.levels = {
        survey.background, survey.pulp, own.total() > 0 ? own.median() : survey.dentine, {}, {}};
    find_bright_levels({appearance.presmoothed, hard & appearance.flat}, {appearance.presmoothed, hard},
                       appearance.reach, appearance.levels);
  }
  const int background = clamp(static_cast<int>(survey.background), 0, kMaxIntensity);
  appearance.surroundings = brightest_level_map(appearance.presmoothed, holders, cell_shift, background,
                                                static_cast<int>(tolerance));
  appearance.dentine = mean_level_map(appearance.presmoothed, dentine, cell_shift,
                                      static_cast<int>(appearance.levels.dentine));
  return appearance;
}

}  // namespace gpuseg::tooth
