// Builds the plan of the default method on the overview: material levels, edge classification, the surface by
// a Gaussian-filtering regularised level set (GFRLS), the pulp cavity, and the parameters of the
// pulse-coupled neural network (PCNN).
#include "host/tooth/cavity.h"
#include "host/tooth/plan.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/tooth/canals.h"
#include "kernels/tooth/finalise.h"

namespace gpuseg::tooth {
namespace {

/// The front starts on the thresholded boundary. With the paper's α = 25 it would only move to the midpoint
/// of the region means, which edges pull outwards. With a smaller α the Gaussian regularisation takes effect.
constexpr GfrlsParameters kSurfaceLevelSet{.alpha = 5, .sigma = 1, .max_iterations = 16};
constexpr int kMinPoreVoxels = 8;  // voxels; a smaller dark spot in the hard tissue is noise
/// How far a boundary may move at full resolution, in overview voxels to either side.
constexpr int kZoneRadius = 2;

/// Each voxel's classification from intensities and edge profiles, before any shape is known.
struct VoxelClassification {
  Volume<Decision> decisions;
  Volume<u8> hardness;  // the fraction of hard tissue, from 0 to 255; 128 at its boundary
  Mask enamel, filling;

  explicit VoxelClassification(const Appearance& appearance)
      : decisions(appearance.intensities.executor(), appearance.intensities.size()),
        hardness(appearance.intensities.executor(), appearance.intensities.size()) {
    const ClassifyByIntensity by_intensity{appearance.intensities.view(), appearance.materials(),
                                           decisions.view(), hardness.view()};
    for_each(hardness.executor(), hardness.size(), by_intensity);
    // Only an edge that rises well above dentine can skip a material.
    const double above_dentine = appearance.levels.dentine + by_intensity.materials.above_dentine[0] / 4;
    const Mask near_bright = dilate(
        intensities_between(appearance.intensities,
                            by_intensity.materials.count > 2 ? static_cast<int>(above_dentine) : INT_MAX),
        appearance.reach);
    for_each(near_bright - appearance.flat,
             ClassifyByEdgeProfile{by_intensity, appearance.presmoothed.view(), 2 * appearance.reach});
    const auto tissue = [&](ToothLabel label, bool present) {
      return present
                 ? remove_small_components(
                       select(near_bright, HasLabel{appearance.intensities.view(), decisions.view(), label}),
                       appearance.reach * square(appearance.reach))
                 : Mask::none(hardness.executor(), hardness.size());
    };
    enamel = tissue(kEnamel, appearance.levels.enamel.has_value());
    filling = tissue(kFilling, appearance.levels.filling.has_value());
  }

  [[nodiscard]] Mask hardness_at_least(float share) const {
    return bytes_at_least(hardness, nearest_int(255 * share));
  }
};

Mask dark_tubes(const Appearance& appearance, const VoxelClassification& classification, const Mask& hard) {
  constexpr float kMinCanalDepth = 0.25F;  // how far below dentine its core lies, as a share of the contrast
  const float depth = max(kMinCanalDepth, 4 * appearance.residual_noise / appearance.contrast());
  const Mask candidates =
      erode(closing(hard, appearance.reach), 1) - classification.hardness_at_least(1 - depth);
  return select(candidates, InDarkTube{appearance.intensities.view(), max(2, appearance.reach * 2 / 3),
                                       2.5F * depth * appearance.contrast()});
}

/// The pulp's intensity, measured where the cavity is wider than the blur. Part of it may have dried out; a
/// quantile above the median picks the wetter part, whose threshold suits both.
double pulp_level(const Appearance& appearance, const Mask& cavity) {
  constexpr int kMinPlateauVoxels = 100;
  const IntensityHistogram plateau(appearance.presmoothed, erode(cavity, appearance.reach));
  return plateau.total() >= kMinPlateauVoxels
             ? plateau.quantile(0.6)
             : min(appearance.levels.pulp, appearance.levels.background + appearance.contrast() / 4.0);
}

/// Enamel, dentine and fillings, with any debris.
Mask hard_tissue(const VoxelClassification& classification, const Appearance& appearance,
                 const Options& options, Plan& plan) {
  // The level set may overrule the threshold only where the hard-tissue fraction is within `uncertainty` of
  // ½. That is 0.04 at a contrast-to-noise ratio of 3.
  const float uncertainty = min(10 * square(appearance.residual_noise / appearance.contrast()), 0.1F);
  Mask hard = classification.hardness_at_least(0.5F);
  if (options.use_level_set) {
    const Mask inside = plan.run_level_set(classification.hardness, std::move(hard), kSurfaceLevelSet);
    hard = (inside & classification.hardness_at_least(0.5F - uncertainty)) |
           (dilate(inside, 1) & classification.hardness_at_least(0.5F + uncertainty));
  }
  return ~remove_small_components(~hard, kMinPoreVoxels);
}

/// The shapes of all the teeth, on the crop's grid.
struct Shapes {
  Mask hard, cavity, canals;
  std::vector<CroppedMask> teeth;  // each with its cavity
};

/// Splits the teeth and finds each one's cavity separately, since other teeth would block its rays.
Shapes find_shapes(const Mask& hard, const Mask& enamel, const Mask& tubes, int reach) {
  const Mask none = Mask::none(hard.executor(), hard.size());
  Shapes shapes{none.clone(), none.clone(), none.clone(), split_teeth(hard, 2 * kZoneRadius)};
  for (CroppedMask& tooth : shapes.teeth) {
    Cavity own = find_cavity({tooth.mask.clone(), crop(enamel, tooth.box), crop(tubes, tooth.box), reach});
    shapes.hard = shapes.hard | tooth.in_grid(hard.size());
    tooth.mask = tooth.mask | own.open;
    shapes.cavity = shapes.cavity | CroppedMask{tooth.box, std::move(own.open)}.in_grid(hard.size());
    shapes.canals = shapes.canals | CroppedMask{tooth.box, std::move(own.canals)}.in_grid(hard.size());
  }
  return shapes;
}

void finalise_decisions(const Shapes& shapes, const Mask& enamel, const Mask& filling,
                        const Appearance& appearance, Plan& plan) {
  const Mask outside = ~(shapes.hard | shapes.cavity);
  const Mask surface_zone = dilate(outside, kZoneRadius);
  const Mask pulp_zone =
      shapes.cavity | (dilate(shapes.cavity, kZoneRadius) & (shapes.hard - dilate(outside, 1)));
  const Mask enamel_zone = dilate(enamel, kZoneRadius);
  const Mask filling_zone = dilate(filling, kZoneRadius);
  for_each(dilate(~outside, 1),
           FinaliseDecision{shapes.hard.view(), pulp_zone.view(), surface_zone.view(), shapes.canals.view(),
                            enamel_zone.view(), filling_zone.view(), appearance.intensities.view(),
                            appearance.dentine.view(), static_cast<int>(appearance.levels.pulp),
                            static_cast<int>(appearance.residual_noise), plan.decisions.view()});
  for (const CroppedMask& tooth : shapes.teeth) plan.add_tooth({tooth.box, dilate(tooth.mask, 1)});
  plan.pulp = measure(pulp_zone | shapes.canals).box.moved(plan.crop.low);
}

/// Sets the smoothing and the PCNN from the scan's noise.
void adapt_to_noise(const Overview& overview, const Appearance& appearance, Plan& plan) {
  // Binning divides white noise by the root of the block's size.
  const float noise =
      appearance.noise / appearance.contrast() * sqrtf(static_cast<float>(voxel_count(overview.bin)));
  plan.smoothing = along_axes(smoothing_for(noise, static_cast<float>(plan.estimates.blur)),
                              relative_shape(overview.voxel_shape / to_float(overview.bin)));

  // Coupling between neurons grows with the noise. Smoothing and coupling both shrink a narrow pulp, so the
  // neutral stimulus is lowered to compensate. The variation G exceeds 3·max ξ at a hot voxel, but at no
  // edge.
  const float uncertainty = min(noise, 0.5F);
  plan.network.feeding_gain = uncertainty;
  plan.network.linking_strength = uncertainty / 4;
  plan.network.variation_limit = 3;
  plan.neutral = neutral_stimulus(plan.network) - uncertainty / 8;
}

}  // namespace

Plan plan_default(const Overview& overview, const Options& options, StageTimes& times) {
  const Survey found = survey(overview, options.levels);
  Plan plan(overview, found.crop, options);
  times.finish("survey");

  Appearance appearance = estimate_appearance(overview, found, options.levels);
  times.finish("levels");

  VoxelClassification classification(appearance);
  times.finish("edges");

  const Mask hard = hard_tissue(classification, appearance, options, plan);
  times.finish("surface");

  const Shapes shapes = find_shapes(hard, classification.enamel, dark_tubes(appearance, classification, hard),
                                    appearance.reach);
  if (!options.levels) appearance.levels.pulp = pulp_level(appearance, shapes.cavity);
  if (measure(shapes.cavity).voxels == 0)
    plan.warnings.emplace_back(
        "no pulp cavity was found; check the labels, and give --levels if they are wrong");
  times.finish("cavity");

  plan.decisions = std::move(classification.decisions);
  plan.record_estimates(appearance, options);
  finalise_decisions(shapes, classification.enamel, classification.filling, appearance, plan);
  adapt_to_noise(overview, appearance, plan);
  times.finish("decisions");
  return plan;
}

}  // namespace gpuseg::tooth
