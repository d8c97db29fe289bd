// Builds the plan of the default method: the network's priors, a decision for each voxel of the overview, the
// pulp with its thin canals, and the parameters of the level set (GFRLS) and the pulse-coupled network
// (PCNN).
#include "host/tooth/plan.h"
#include "kernels/image/components.h"
#include "kernels/image/resample.h"
#include "kernels/image/smooth.h"
#include "kernels/tooth/cells.h"
#include "kernels/tooth/decide.h"

namespace gpuseg::tooth {
namespace {

constexpr int kZoneCells = 2;  // how far beyond the network's teeth a voxel may be labelled

/// How the level set and the PCNN follow the noise n, as a share of the contrast.
constexpr struct {
  /// The front starts on the thresholded surface. With the paper's α = 25 it would stay there; with a small α
  /// the Gaussian regularisation takes effect.
  float alpha = 0.7F;
  float sigma = 1.25F;
  int iterations = 1, noisy_iterations = 4;
  float noisy = 0.15F;
  float uncertainty = 5;  // times n²
  float max_uncertainty = 0.4F;

  float max_coupling = 0.5F;           // the n up to which the coupling grows
  float feeding = 3, linking = 0.25F;  // VF and β, times n
  float shrinkage = 0.08F;  // times n: coupling narrows the pulp, which a lower neutral stimulus makes up for
  float variation_limit = 3;  // G exceeds this many times max ξ at a hot voxel, but at no edge
} kAdaptation;

/// The median size of the second derivative along an axis.
Pending<float> median_curvature(const Volume<u16>& image, const Mask& region, Float3 voxel_shape) {
  const Int3 grid = ceil_div(image.size(), {1, CurvatureBin::kStride, CurvatureBin::kStride});
  const CurvatureBin bin{image.view(), region.view(), along_axes(1, voxel_shape)};
  return quantile(image.executor(), grid, bin, 1, 0.5);
}

/// The overview at the two scales on which it is judged.
struct Filtered {
  float sigma;
  Volume<u16> intensities;
  float tube_sigma;
  Volume<u16> tubes;
  Pending<float> curvature;  // of the tubes' image, in dentine

  Filtered(const Overview& overview, const Appearance& appearance)
      : sigma(smoothing_for(appearance.noise / appearance.contrast, appearance.blur)),
        intensities(smooth(overview.intensities, along_axes(sigma, overview.voxel_shape()))),
        tube_sigma(clamp(max(appearance.blur, sigma), 0.8F, GaussianTaps::kMaxSigma)),
        tubes(smooth(overview.intensities, along_axes(tube_sigma, overview.voxel_shape()))),
        curvature(median_curvature(tubes, appearance.dentine, overview.voxel_shape())) {}
};

/// The noise at full resolution, as a share of the contrast. Binning divides white noise by the root of the
/// block's size.
float scan_noise(const Overview& overview, const Appearance& appearance) {
  return appearance.noise / appearance.contrast * sqrtf(static_cast<float>(voxel_count(overview.bin)));
}

DecisionRules rules_for(const Recognition& found, const Overview& overview, const Appearance& appearance,
                        const Filtered& filtered, const Options& options) {
  constexpr float kPriorWeight = 0.3F;
  constexpr float kMinTubeDepth = 0.015F;  // σ² times the curvature, as a share of the contrast
  constexpr float kSharpestScan = 0.8F;    // the least blur, in the scan's voxels
  // The rim reaches about one and a half times the blur below the surface.
  constexpr float kSharpRim = 0.7F;
  constexpr float kRimPerCell = 0.35F;
  constexpr float kWidestRim = 0.95F;
  const auto bin = static_cast<float>(min(overview.bin.x, min(overview.bin.y, overview.bin.z)));
  const float blur = sqrtf(square(appearance.blur) + square(filtered.sigma));
  const float blur_in_cells = blur * bin / found.view.grid.cell;
  const float scan_blur = max(sqrtf(max(square(appearance.blur) - 1.0F / 12, 0.0F)), kSharpestScan / bin);
  return {.contrast = appearance.contrast,
          .prior_weight = options.levels ? 0 : kPriorWeight,
          .rim = min(kSharpRim + kRimPerCell * blur_in_cells, kWidestRim),
          .has_enamel = appearance.levels.enamel.has_value(),
          .has_filling = found.view.levels[kFilling].has_value(),
          .levels_are_given = options.levels.has_value(),
          .tube_curvature = kMinTubeDepth * appearance.contrast / square(filtered.tube_sigma),
          .median_curvature = filtered.curvature.parameter(),
          .canal_gain = bin > 1 ? max(blur / scan_blur, 1.0F) : 1};
}

/// The cells that the hard tissue encloses: what a large ball cannot reach from outside. So the pulp ends at
/// the rim of an open chamber or apex.
Mask enclosed_cells(const NetworkView& view) {
  constexpr int kRadius = 26;  // cells: about twice a wide chamber's radius
  const Box padded = view.extent.box.grown(kRadius + 1);
  const Mask hard = select(view.teeth, IsHard{view.probabilities.view()});
  return crop(closing(crop(hard, padded), kRadius), Box::whole(view.grid.size).moved(Int3{} - padded.low));
}

/// The voxels with each of Decision's flags.
struct Flagged {
  Mask hard, may_be_pulp, joins_pulp, surely_pulp, pulp_side;

  static Flagged of(const Volume<Decision>& decisions, const Mask& zone) {
    auto [a, b, c, d, e] =
        select_each<kDecisionFlags>(zone.executor(), MaskWords{zone.view()}, FlagBits{decisions.view()});
    return {std::move(a), std::move(b), std::move(c), std::move(d), std::move(e)};
  }
};

/// The thin sheets that meet the outside along a line. The network may take their inner part for an isthmus.
Mask find_cracks(const Flagged& flagged, const Mask& enclosed, const Filtered& filtered,
                 const Overview& overview, float contrast, float cell_voxels) {
  constexpr float kMinDepth = 0.2F;  // σ² times the trace, as a share of the contrast; an edge has under 0.15
  constexpr float kMinMouth = 4;     // cells
  const Mask sheets = select(enclosed - flagged.hard,
                             InDarkSheet{filtered.tubes.view(), along_axes(1, overview.voxel_shape()),
                                         kMinDepth * contrast / square(filtered.tube_sigma)});
  const Mask mouths =
      remove_small_components(sheets - flagged.pulp_side, nearest_int(kMinMouth * square(cell_voxels)));
  return connected_to(dilate(sheets, 1), mouths);
}

/// The voxels of `allowed` that may be pulp and are connected to sure pulp, directly or by a faint link.
Mask connected_pulp(const Flagged& flagged, const Mask& allowed) {
  const Mask candidates = flagged.may_be_pulp & allowed;
  // The dilation joins voxels that touch at an edge or a corner, as those of a slanting canal do.
  return candidates & connected_to(dilate(candidates | (flagged.joins_pulp & allowed), 1),
                                   candidates & flagged.surely_pulp);
}

/// Sets the smoothing, the level set and the PCNN from the scan's noise.
void adapt_to_noise(const Appearance& appearance, const Options& options, Plan& plan) {
  float noise = scan_noise(plan.overview, appearance);
  const float sigma = smoothing_for(noise, static_cast<float>(plan.estimates.blur));
  plan.smoothing = along_axes(sigma, plan.overview.voxel_sides);
  // A blurred scan is smoothed more than its noise calls for, which leaves less of that.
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
    PcnnParameters& network = plan.network.emplace(options.network);
    network.feeding_gain = kAdaptation.feeding * coupling;
    network.linking_strength = kAdaptation.linking * coupling;
    network.variation_limit = kAdaptation.variation_limit;
    plan.neutral = neutral_stimulus(network) - kAdaptation.shrinkage * coupling;
  }
}

}  // namespace

Plan plan_default(const Recognition& found, const Options& options, StageTimes& times) {
  const NetworkView& view = found.view;
  const Box around = view.grid.in_scan(view.extent.box.grown(kZoneCells + 1));
  const Int3 bin = found.overview.bin;
  Overview overview = found.overview.cropped(
      Box{max(around.low, Int3{}) / bin, ceil_div(around.high, bin)}.clipped(found.overview.box));
  const Appearance appearance(found, overview, options.levels);
  const Filtered filtered(overview, appearance);
  const Mask cells = dilate(view.teeth, kZoneCells);
  const auto priors =
      make_priors(view.probabilities, view.intensities, view.cores, dilate(cells, 2), appearance.rules);
  times.finish("levels");

  const GridMap to_cells = view.grid.to(overview).inverse();
  const Mask zone = resample(cells, to_cells, overview.box.size());
  auto decisions = Volume<Decision>::zeros(overview.executor(), zone.size());
  decide(zone.executor(),
         {zone.view(), to_cells, priors.view(), filtered.intensities.view(), filtered.tubes.view(),
          along_axes(1, overview.voxel_shape()), rules_for(found, overview, appearance, filtered, options),
          !options.use_intensities, decisions.view()});
  Flagged flagged = Flagged::of(decisions, zone);
  times.finish("decisions");

  const Mask enclosed = resample(enclosed_cells(view), to_cells, zone.size());
  const Mask allowed = enclosed - find_cracks(flagged, enclosed, filtered, overview, appearance.contrast,
                                              1 / to_cells.scale.x);
  const Mask pulp = connected_pulp(flagged, allowed);
  const Mask wall = dilate(pulp, 2) & allowed;
  for_each(wall | flagged.may_be_pulp, SettlePulp{pulp.view(), wall.view(), decisions.view()});

  Plan plan(std::move(overview), appearance);
  plan.set_decisions(std::move(decisions), zone);
  plan.hard = std::move(flagged.hard);
  adapt_to_noise(appearance, options, plan);
  times.finish("canals");
  return plan;
}

}  // namespace gpuseg::tooth
