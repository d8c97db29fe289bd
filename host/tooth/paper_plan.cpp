// Builds the plan of the published method (Wang et al. 2016, Fig. 3): a block around a seed point, the
// Gaussian-filtering regularised level set (GFRLS), erosion, a threshold for enamel, and the pulse-coupled
// neural network (PCNN) for the rest. Values that the paper sets by hand are estimated from the scan unless
// given.
#include "host/core/error.h"
#include "host/tooth/plan.h"
#include "kernels/image/mask.h"
#include "kernels/tooth/finalise.h"

namespace gpuseg::tooth {
namespace {

Box block_around_seed(const Overview& overview, const PaperOptions& paper, const Box& tooth) {
  const Box grid = Box::whole(overview.values.size);
  if (!paper.seed && !paper.radius) return tooth;
  const Int3 seed = paper.seed ? *paper.seed / overview.bin : (tooth.low + tooth.high) / all_axes(2);
  if (!grid.contains(seed)) throw input_error("does not hold the voxel that --seed-point names");
  const Int3 radius = paper.radius ? ceil_div(all_axes(*paper.radius), overview.bin)
                                   : max(seed - tooth.low, tooth.high - seed);
  return Box{seed - radius, seed + radius + all_axes(1)}.clipped(grid);
}

}  // namespace

Plan plan_as_published(const Overview& overview, const Options& options, StageTimes& times) {
  const PaperOptions& paper = options.paper.value();
  const Survey found = survey(overview, options.levels);
  const Appearance appearance = estimate_appearance(overview, found, options.levels);
  Plan plan(overview, block_around_seed(overview, paper, found.crop), options);
  plan.record_estimates(appearance, options);
  times.finish("survey");

  // Eq. 11 divides by the largest deviation and Eq. 8 averages enamel with dentine, so both need a bounded
  // image.
  const IntensityScale bounded{overview.scale.low,
                               static_cast<float>(overview.scale.value_of(
                                   appearance.levels.enamel.value_or(appearance.levels.dentine)))};
  Executor& executor = *overview.executor;
  const Volume<u16> clamped = to_intensities(executor, overview.values, plan.crop, bounded);
  const Volume<u8> image = generate(executor, clamped.size(), HighByte{clamped.view()});
  const Mask region = erode(
      options.use_level_set
          ? plan.run_level_set(image, box_mask(executor, image.size(), Box::whole(image.size()).grown(-2)),
                               options.level_set)
          : intensities_between(clamped, kMaxIntensity / 2),
      paper.erosion);
  if (measure(region).voxels == 0) throw input_error("shows no tooth in the block around the seed point");
  times.finish("surface");

  const double halfway =
      appearance.levels.enamel ? (appearance.levels.dentine + *appearance.levels.enamel) / 2 : kMaxIntensity;
  const double enamel =
      paper.enamel_threshold ? overview.scale.intensity_of(*paper.enamel_threshold) : halfway;
  const Volume<u16> intensities = overview.intensities(plan.crop);
  plan.decisions =
      generate(executor, intensities.size(),
               DecideAsPublished{region.view(), intensities.view(), static_cast<int>(appearance.levels.pulp),
                                 static_cast<int>(appearance.levels.dentine),
                                 static_cast<int>(clamp<double>(enamel, 0, kMaxIntensity))});
  plan.add_tooth(CroppedMask::of(region, 0));
  plan.pulp = plan.zone;
  times.finish("decisions");
  return plan;
}

}  // namespace gpuseg::tooth
