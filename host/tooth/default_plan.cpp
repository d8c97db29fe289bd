// Builds the plan of the default method. It makes a decision for each voxel of the overview, traces the pulp
// with its thin canals, and sets the level set (GFRLS) and the pulse-coupled neural network (PCNN).
#include "host/tooth/plan.h"
#include "host/tooth/voids.h"
#include "kernels/image/components.h"
#include "kernels/image/distance.h"
#include "kernels/image/resample.h"
#include "kernels/image/smooth.h"
#include "kernels/tooth/cells.h"
#include "kernels/tooth/cracks.h"
#include "kernels/tooth/decide.h"

namespace gpuseg::tooth {
namespace {

/// A voxel may get a label up to this many cells beyond the teeth that the U-Net found.
constexpr int kZoneCells = 2;

/// These constants adapt the level set and the PCNN to the noise n, which is a share of the contrast.
constexpr struct {
  /// The front starts on the thresholded surface. With a large α it would stay there; with a small α
  /// the Gaussian regularisation takes effect.
  float alpha = 0.7F;
  float sigma = 1.25F;
  int iterations = 1, noisy_iterations = 4;
  float noisy = 0.15F;
  float uncertainty = 5;  // The level set's uncertainty is this many times n².
  float max_uncertainty = 0.4F;

  float max_coupling = 0.5F;           // The PCNN's coupling grows with n up to this value of n.
  float feeding = 3, linking = 0.25F;  // The PCNN's VF and β are these multiples of n.
  /// Coupling narrows the pulp. To make up for that, the neutral stimulus falls by this multiple of n.
  float shrinkage = 0.08F;
  float variation_limit = 3;  // The PCNN's G exceeds this many times max ξ at a hot voxel, but at no edge.
} kAdaptation;

Filtered filter(const Overview& overview, const Appearance& appearance) {
  const float sigma = smoothing_for(appearance.noise / appearance.contrast, appearance.blur);
  const float tube_sigma = clamp(max(appearance.blur, sigma), 0.8F, GaussianTaps::kMaxSigma);
  const Float3 per_length = along_axes(1, overview.grid);
  Volume<u16> intensities = smooth(overview, along_axes(sigma, overview.grid));
  Volume<u16> tubes = smooth(overview, along_axes(tube_sigma, overview.grid));
  const Int3 samples = ceil_div(tubes.size(), {1, CurvatureBin::kStride, CurvatureBin::kStride});
  const Pending<float> curvature = quantile(
      tubes.executor(), samples, CurvatureBin{tubes.view(), appearance.dentine.view(), per_length}, 1, 0.5);
  const float blur = sqrtf(square(appearance.blur) + square(sigma));
  return {sigma, std::move(intensities), blur, tube_sigma, std::move(tubes), curvature, per_length};
}

DecisionRules rules_for(const Recognition& found, const Overview& overview, const Appearance& appearance,
                        const Filtered& filtered, const Options& options) {
  constexpr float kPriorWeight = 0.3F;
  constexpr float kMinTubeDepth = 0.015F;  // A canal's curvature times σ² is this share of the contrast.
  constexpr float kSharpestScan = 0.8F;    // No scan is blurred by fewer of its own voxels than this.
  // The rim, in which blur dims the enamel, reaches about one and a half times the blur below the surface.
  constexpr float kSharpRim = 0.7F;
  constexpr float kRimPerCell = 0.35F;
  constexpr float kWidestRim = 0.95F;
  const auto bin = static_cast<float>(smallest(overview.bin()));
  const float blur_in_cells = filtered.blur * bin / cell_size(found.unet.grid);
  const float scan_blur = max(sqrtf(max(square(appearance.blur) - 1.0F / 12, 0.0F)), kSharpestScan / bin);
  return {.contrast = appearance.contrast,
          .prior_weight = options.levels ? 0 : kPriorWeight,
          .rim = min(kSharpRim + kRimPerCell * blur_in_cells, kWidestRim),
          .has_enamel = appearance.levels.enamel.has_value(),
          .has_filling = found.unet.levels[kFilling].has_value(),
          .levels_are_given = options.levels.has_value(),
          .tube_curvature = kMinTubeDepth * appearance.contrast / square(filtered.tube_sigma),
          .median_curvature = filtered.curvature.parameter(),
          .canal_gain = bin > 1 ? max(filtered.blur / scan_blur, 1.0F) : 1};
}

Decided decide_voxels(const Recognition& found, const Overview& overview, const Appearance& appearance,
                      const Filtered& filtered, const Options& options) {
  const UnetPass& unet = found.unet;
  Executor& executor = overview.executor();
  const Image cells(dilate(unet.teeth, kZoneCells), unet.grid);
  auto priors =
      make_priors(unet.probabilities, unet.intensities, unet.cores, dilate(cells, 2), appearance.rules);
  Image<bool> zone = resample(cells, overview.grid, {.beyond = Beyond::kNearest});
  auto decisions = Volume<Decision>::zeros(executor, zone.size());
  decide(executor, {zone.view(), GridMap::between(overview.grid, unet.grid), priors.view(),
                    filtered.intensities.view(), filtered.tubes.view(), filtered.per_length,
                    rules_for(found, overview, appearance, filtered, options), !options.use_intensities,
                    decisions.view()});
  auto [a, b, c, d, e] =
      select_each<kDecisionFlags>(executor, MaskWords{zone.view()}, FlagBits{decisions.view()});
  return {std::move(zone), std::move(priors), std::move(decisions), std::move(a),
          std::move(b),    std::move(c),      std::move(d),         std::move(e)};
}

/// Returns the cells that the hard tissue encloses, which a large ball cannot reach from outside. So the pulp
/// ends at the rim of an open chamber or apex.
Image<bool> enclosed_cells(const UnetPass& unet) {
  // The closing runs on blocks of two cells, which costs a sixteenth as much.
  constexpr int kRadiusBlocks = 16;  // The ball is over twice as wide as a wide chamber.
  // The ball sinks a little into an opening, where the pulp should end level with the rim. So the hard tissue
  // is grown by a cell first.
  const Image hard(dilate(select(unet.teeth, IsHard{unet.probabilities.view()}), 1), unet.grid);
  const Image blocks = resample(hard, unet.grid.cropped(unet.extent.box.grown(4)).binned(all_axes(2)),
                                {Interpolation::kLinear});
  const Image closed(closing_by_ball(blocks, kRadiusBlocks), blocks.grid);
  return resample(closed, unet.grid, {Interpolation::kLinear});
}

/// Returns the thin dark sheets that meet the outside along a line. The U-Net may take such a crack for an
/// isthmus. `cell_voxels` is a cell's side in the overview's voxels.
Mask cracks_from_outside(const Recognition& found, const Decided& decided, const Mask& enclosed,
                         const Filtered& filtered, float cell_voxels) {
  // A crack that could be labelled pulp is darker than both its sides by this share of the contrast.
  constexpr float kMinDepth = 0.1F;
  // A crack's mouth is this many cells long, about 2 mm, which no foramen is.
  constexpr float kMinMouthCells = 4.0F;
  constexpr int kMouthDepth = 3;      // A sheet's voxels that are this near to the outside are its mouth.
  constexpr int kSheetThickness = 3;  // The dilation, which joins a slanting sheet, makes it this thick.
  Executor& executor = enclosed.executor();
  const Int3 size = enclosed.size();
  // A gap that is a cell wide, and nearly as dark as the chamber, is a flat canal, at which a crack ends.
  constexpr float kCanalShade = 0.22F;  // Blur leaves this share of dentine in a gap of three voxels.
  const float pulp = found.unet.levels[kPulp].value_or(found.unet.air);
  const Mask canals =
      opening(decided.may_be_pulp - decided.hard, max(nearest_int((cell_voxels - 1) / 2), 1)) -
      intensities_from(filtered.tubes, nearest_int(pulp + kCanalShade * (found.dentine() - pulp)));
  const Mask inner =
      (enclosed - dilate(canals, 2)) & box_mask(executor, size, Box::whole(size).grown(-InValley::kReach));
  const Mask valleys = select(executor, MaskWords{inner.view()},
                              InValley{filtered.tubes.view(), nearest_int(kMinDepth * found.contrast())});
  const Mask sheets = select(valleys, InDarkSheet{filtered.tubes.view(), filtered.per_length});
  const Mask near_sheets = dilate(sheets, 1);
  // The seam between fused roots opens into a groove, deep within the enclosed cells, so that is no mouth.
  constexpr float kOpenCells = 3;
  const Mask outside = dilate(~enclosed, nearest_int(kOpenCells * cell_voxels)) -
                       (decided.hard | decided.pulp_side | near_sheets);
  const Mask mouths =
      remove_small_components(near_sheets & dilate(outside, kMouthDepth + 1),
                              nearest_int(kMinMouthCells * cell_voxels * kMouthDepth * kSheetThickness));
  return connected_to(near_sheets, mouths);
}

/// Returns the voxels of `allowed` that may be pulp and are connected to sure pulp, directly or by a faint
/// link.
Mask connected_pulp(const Decided& decided, const Mask& allowed) {
  const Mask candidates = decided.may_be_pulp & allowed;
  // The dilation joins voxels that touch at an edge or a corner, as those of a slanting canal do.
  return candidates & connected_to(dilate(candidates | (decided.joins_pulp & allowed), 1),
                                   candidates & decided.surely_pulp);
}

/// Follows the pulp from the chamber into the canals, marks it and its wall in the decisions, and returns it.
Mask trace_pulp(const Recognition& found, const Filtered& filtered, Decided& decided) {
  const Grid& grid = decided.zone.grid;
  const Mask enclosed = resample(enclosed_cells(found.unet), grid, {.beyond = Beyond::kNearest});
  const float cell_voxels = cell_size(found.unet.grid) / static_cast<float>(grid.spacing().x);
  const Mask allowed = enclosed - cracks_from_outside(found, decided, enclosed, filtered, cell_voxels);
  Mask pulp = connected_pulp(decided, allowed);
  const Mask wall = dilate(pulp, 2) & allowed;
  for_each(wall | decided.may_be_pulp, SettlePulp{pulp.view(), wall.view(), decided.decisions.view()});
  return pulp;
}

}  // namespace

void adapt_to_noise(const Appearance& appearance, const Options& options, Plan& plan) {
  float noise = relative_noise(appearance, plan.overview);
  const float sigma = smoothing_for(noise, static_cast<float>(plan.estimates.blur));
  plan.smoothing = along_axes(sigma, plan.overview.scan);
  // A blurred scan is smoothed more than its noise calls for, which leaves less noise.
  const float needed = smoothing_for(noise, 0) / sigma;
  noise *= needed * sqrtf(needed);
  if (!options.use_intensities) return;
  if (options.use_level_set) {
    const int iterations = noise > kAdaptation.noisy ? kAdaptation.noisy_iterations : kAdaptation.iterations;
    plan.level_set = {{kAdaptation.alpha, kAdaptation.sigma, iterations},
                      min(kAdaptation.uncertainty * square(noise), kAdaptation.max_uncertainty)};
    plan.estimates.level_set_iterations = iterations;
  }
  if (options.use_pcnn) {
    const float coupling = min(noise, kAdaptation.max_coupling);
    PcnnParameters& pcnn = plan.pcnn.emplace(options.pcnn);
    pcnn.feeding_gain = kAdaptation.feeding * coupling;
    pcnn.linking_strength = kAdaptation.linking * coupling;
    pcnn.variation_limit = kAdaptation.variation_limit;
    plan.neutral = neutral_stimulus(pcnn) - kAdaptation.shrinkage * coupling;
  }
}

Plan plan_default(const Recognition& found, const Options& options, StageTimes& times) {
  Overview overview = found.overview.cropped(
      covering(found.unet.extent.box.grown(kZoneCells + 1), found.unet.grid, found.overview.grid));
  const Appearance appearance = measure_appearance(found, overview, options.levels);
  const Filtered filtered = filter(overview, appearance);
  times.finish("levels");

  Decided decided = decide_voxels(found, overview, appearance, filtered, options);
  times.finish("decisions");

  const Mask pulp = trace_pulp(found, filtered, decided);
  if (found.unet.levels[kFilling] && options.use_intensities) mark_voids(found, filtered, pulp, decided);
  Plan plan = make_plan(std::move(overview), appearance, std::move(decided.decisions), decided.zone);
  plan.hard = std::move(decided.hard);
  adapt_to_noise(appearance, options, plan);
  times.finish("canals");
  return plan;
}

}  // namespace gpuseg::tooth
