// Builds the plan of the published method (Wang et al. 2016, Fig. 3): a block around a seed point, the
// Gaussian-filtering regularised level set (GFRLS), erosion, a threshold for enamel, and the pulse-coupled
// neural network (PCNN) for the rest. Values that the paper sets by hand are estimated from the scan unless
// given.
#include "host/core/error.h"
#include "host/tooth/plan.h"
#include "kernels/core/loops.h"
#include "kernels/tooth/published.h"

namespace gpuseg::tooth {
namespace {

Box block_around_seed(const PaperOptions& paper, const Box& teeth, Int3 scan_size) {
  if (!paper.seed && !paper.radius) return teeth;
  const Int3 seed = paper.seed.value_or((teeth.low + teeth.high) / all_axes(2));
  if (!within(seed, scan_size)) throw input_error("does not hold the voxel that `seed_point` names");
  const Int3 radius = paper.radius ? all_axes(*paper.radius) : max(seed - teeth.low, teeth.high - seed);
  return {seed - radius, seed + radius + all_axes(1)};
}

int intensity_of(const Overview& overview, double value) {
  return static_cast<int>(clamp<double>(overview.scale.intensity_of(value), 1, Decision::kNever));
}

/// Shrinks a cuboid onto the tooth by GFRLS. Eq. 11 divides by the largest deviation, and Eq. 8 averages
/// enamel with dentine, so both need the image to be clipped at the brightest tissue.
GfrlsResult find_surface(const Overview& block, const Levels& levels, const Options& options) {
  const Volume<u8> image =
      generate(block.executor(), block.size(),
               ToByte{block.view(), intensity_of(block, levels.enamel.value_or(levels.dentine))});
  if (!options.use_level_set) return {bytes_between(image, 128)};
  return gfrls(image, box_mask(block.executor(), block.size(), Box::whole(block.size()).grown(-2)),
               options.level_set);
}

Volume<Decision> decide_voxels(const Overview& block, const Mask& region, const Levels& levels,
                               const PaperOptions& paper) {
  const double halfway = levels.enamel ? (levels.dentine + *levels.enamel) / 2 : INFINITY;
  return generate(block.executor(), block.size(),
                  DecideAsPublished{region.view(), intensity_of(block, (levels.pulp + levels.dentine) / 2),
                                    intensity_of(block, paper.enamel_threshold.value_or(halfway))});
}

}  // namespace

Plan plan_as_published(const Recognition& found, OverviewMaker& overviews, const Options& options,
                       StageTimes& times) {
  constexpr int kMarginCells = 5;
  const PaperOptions& paper = options.paper.value();
  const Grid& scan = overviews.scan_grid();
  const Box teeth = covering(found.unet.extent.box.grown(kMarginCells), found.unet.grid, scan)
                        .clipped(Box::whole(scan.size));
  const Appearance appearance = measure_appearance(found, found.overview, options.levels);
  Overview block = overviews.part(block_around_seed(paper, teeth, scan.size), 1, options.max_overview_voxels);
  times.finish("levels");

  const GfrlsResult surface = find_surface(block, appearance.levels, options);
  const Mask region = erode(surface.inside, paper.erosion);
  if (measure(region)->voxels == 0) throw input_error("shows no tooth in the block around the seed point");
  times.finish("surface");

  Volume<Decision> decisions = decide_voxels(block, region, appearance.levels, paper);
  Plan plan = make_plan(std::move(block), appearance, std::move(decisions), region);
  // The appearance was measured on another overview, whose intensities have another scale.
  plan.estimates.noise = appearance.noise * found.overview.scale.step();
  plan.pulp_contrast *= static_cast<float>(found.overview.scale.step() / plan.overview.scale.step());
  plan.estimates.level_set_iterations = surface.iterations;
  if (options.use_pcnn) plan.pcnn = options.pcnn;
  plan.neutral = neutral_stimulus(options.pcnn);
  times.finish("decisions");
  return plan;
}

}  // namespace gpuseg::tooth
