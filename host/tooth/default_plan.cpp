// The default method, as far as the overview takes it.
#include "host/tooth/cavity.h"
#include "host/tooth/plan.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/tooth/canals.h"
#include "kernels/tooth/finalise.h"

namespace gpuseg::tooth {
namespace {

/// The front starts on the boundary that the intensities give. At the paper's speed it would only move to the
/// midpoint of the region means, which edges pull outwards; at this one the Gaussian has a say.
constexpr GfrlsParameters kSettling{.alpha = 5, .max_iterations = 16};
constexpr int kSmallestPore = 8;  // voxels; a smaller dark spot in the hard tissue is noise
constexpr int kZone =
    2;  // overview voxels to either side of a boundary in which it may move at full resolution

/// What the intensities say of each voxel, before any shape is known.
struct Reading {
  Volume<Decision> decisions;
  Volume<u8> hardness;  // 128 at the boundary of the hard tissue
  Mask enamel, filling;

  explicit Reading(const Appearance& look)
      : decisions(look.intensities.executor(), look.intensities.size()),
        hardness(look.intensities.executor(), look.intensities.size()) {
    const ReadIntensities plain{look.intensities.view(), look.materials(), decisions.view(), hardness.view()};
    for_each(hardness.executor(), hardness.size(), plain);
    // Only a slope that climbs well above dentine can pass over a material.
    const double above_dentine = look.levels.dentine + plain.materials.above_dentine[0] / 4;
    const Mask near_bright =
        dilate(intensities_between(look.intensities,
                                   plain.materials.count > 2 ? static_cast<int>(above_dentine) : INT_MAX),
               look.reach);
    for_each(near_bright - look.flat, ReadSlopes{plain, look.calm.view(), 2 * look.reach});
    const auto tissue = [&](ToothLabel label, bool present) {
      return present ? without_specks(
                           select(near_bright, HasLabel{look.intensities.view(), decisions.view(), label}),
                           look.reach * square(look.reach))
                     : Mask::none(hardness.executor(), hardness.size());
    };
    enamel = tissue(kEnamel, look.levels.enamel.has_value());
    filling = tissue(kFilling, look.levels.filling.has_value());
  }

  [[nodiscard]] Mask harder_than(float share) const {
    return bytes_at_least(hardness, nearest_int(255 * share));
  }
};

Mask dark_tubes(const Appearance& look, const Reading& reading, const Mask& hard) {
  constexpr float kFaintestCanal = 0.25F;  // how far below dentine its core lies, as a share of the contrast
  const float depth = max(kFaintestCanal, 4 * look.noise_left / look.contrast());
  const Mask candidates = erode(closing(hard, look.reach), 1) - reading.harder_than(1 - depth);
  return select(candidates, InDarkTube{look.intensities.view(), max(2, look.reach * 2 / 3),
                                       2.5F * depth * look.contrast()});
}

/// The pulp's intensity where it is wide enough to show it. Part of it may have dried out, and a boundary set
/// for the wetter part suits both.
double pulp_level(const Appearance& look, const Mask& cavity) {
  constexpr int kEnoughVoxels = 100;
  const IntensityHistogram plateau(look.calm, erode(cavity, look.reach));
  return plateau.total() >= kEnoughVoxels
             ? plateau.quantile(0.6)
             : min(look.levels.pulp, look.levels.background + look.contrast() / 4.0);
}

/// Enamel, dentine and fillings, with any debris.
Mask hard_tissue(const Reading& reading, const Appearance& look, const Options& options, Plan& plan) {
  // The level set may round off the surface only as far as noise leaves it in doubt: 0.04 at a
  // contrast-to-noise ratio of 3.
  const float doubt = min(10 * square(look.noise_left / look.contrast()), 0.1F);
  Mask hard = reading.harder_than(0.5F);
  if (options.use_level_set) {
    const Mask inside = plan.find_surface(reading.hardness, std::move(hard), kSettling);
    hard = (inside & reading.harder_than(0.5F - doubt)) |
           (dilate(inside, 1) & reading.harder_than(0.5F + doubt));
  }
  return ~without_specks(~hard, kSmallestPore);
}

/// The shapes of all the teeth, on the crop's grid.
struct Shapes {
  Mask hard, cavity, canals;
  std::vector<Piece> teeth;  // each with its cavity
};

/// A tooth's cavity is found with the others out of the way, since they would block its rays.
Shapes find_shapes(const Mask& hard, const Mask& enamel, const Mask& tubes, int reach) {
  const Mask none = Mask::none(hard.executor(), hard.size());
  Shapes shapes{none.clone(), none.clone(), none.clone(), split_teeth(hard, 2 * kZone)};
  for (Piece& tooth : shapes.teeth) {
    Cavity own = find_cavity({tooth.mask.clone(), crop(enamel, tooth.box), crop(tubes, tooth.box), reach});
    shapes.hard = shapes.hard | tooth.in_grid(hard.size());
    tooth.mask = tooth.mask | own.open;
    shapes.cavity = shapes.cavity | Piece{tooth.box, std::move(own.open)}.in_grid(hard.size());
    shapes.canals = shapes.canals | Piece{tooth.box, std::move(own.canals)}.in_grid(hard.size());
  }
  return shapes;
}

void settle(const Shapes& shapes, const Mask& enamel, const Mask& filling, const Appearance& look,
            Plan& plan) {
  const Mask outside = ~(shapes.hard | shapes.cavity);
  const Mask surface_zone = dilate(outside, kZone);
  const Mask pulp_zone = shapes.cavity | (dilate(shapes.cavity, kZone) & (shapes.hard - dilate(outside, 1)));
  const Mask enamel_zone = dilate(enamel, kZone);
  const Mask filling_zone = dilate(filling, kZone);
  for_each(dilate(~outside, 1),
           FinaliseDecision{shapes.hard.view(), pulp_zone.view(), surface_zone.view(), shapes.canals.view(),
                            enamel_zone.view(), filling_zone.view(), look.intensities.view(),
                            look.dentine.view(), static_cast<int>(look.levels.pulp),
                            static_cast<int>(look.noise_left), plan.decisions.view()});
  for (const Piece& tooth : shapes.teeth) plan.add_tooth({tooth.box, dilate(tooth.mask, 1)});
  plan.pulp = measure(pulp_zone | shapes.canals).box.moved(plan.crop.low);
}

/// Sets the smoothing and the PCNN from the scan's noise.
void adapt_to_noise(const Overview& overview, const Appearance& look, Plan& plan) {
  // Binning divides white noise by the root of the block's size.
  const float noise = look.noise / look.contrast() * sqrtf(static_cast<float>(voxel_count(overview.bin)));
  plan.smoothing = along_axes(smoothing_for(noise, static_cast<float>(plan.estimates.blur)),
                              relative_shape(overview.voxel_shape / to_float(overview.bin)));

  // A neuron leans on its neighbours more as the noise grows. Smoothing and coupling both round off a narrow
  // pulp, so the neutral stimulus gives way by as much. No edge has a G of 3, but a hot voxel has.
  const float doubt = min(noise, 0.5F);
  plan.network.feeding_gain = doubt;
  plan.network.linking_strength = doubt / 4;
  plan.network.variation_limit = 3;
  plan.neutral = neutral_stimulus(plan.network) - doubt / 8;
}

}  // namespace

Plan plan_default(const Overview& overview, const Options& options, StageTimes& times) {
  const Survey found = survey(overview, options.levels);
  Plan plan(overview, found.crop, options);
  times.finish("survey");

  Appearance look = examine(overview, found, options.levels);
  times.finish("levels");

  Reading reading(look);
  times.finish("edges");

  const Mask hard = hard_tissue(reading, look, options, plan);
  times.finish("surface");

  const Shapes shapes = find_shapes(hard, reading.enamel, dark_tubes(look, reading, hard), look.reach);
  if (!options.levels) look.levels.pulp = pulp_level(look, shapes.cavity);
  if (measure(shapes.cavity).voxels == 0)
    plan.warnings.emplace_back(
        "no pulp cavity was found; check the labels, and give --levels if they are wrong");
  times.finish("cavity");

  plan.decisions = std::move(reading.decisions);
  plan.describe(look, options);
  settle(shapes, reading.enamel, reading.filling, look, plan);
  adapt_to_noise(overview, look, plan);
  times.finish("decisions");
  return plan;
}

}  // namespace gpuseg::tooth
