#include "host/brain/preparation.h"

#include <algorithm>

#include "kernels/brain/features.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

void refuse_label_map(const Volume<u16>& intensities, const Mask& mask) {
  constexpr int kMinIntensities = 8;
  const IntensityHistogram histogram(intensities, mask);
  if (std::count(histogram.counts().begin(), histogram.counts().end(), 0) > kHistogramBins - kMinIntensities)
    throw not_a_scan();
}

/// The noise in the brightest tissue that lies away from edges.
float noise_in_plateau(const Volume<u16>& intensities, const Volume<u16>& smoothed, const Mask& core) {
  const IntensityHistogram all(smoothed, core);
  const Mask bright = core & intensities_between(smoothed, static_cast<int>(all.quantile(0.7)));
  return estimate_noise(intensities, erode_unless_thin(bright, 1));
}

}  // namespace

void PreprocessedBrain::set_tissue_intensities(Float3 intensities) {
  tissue_intensities = intensities;
  normalised = generate(corrected.executor(), corrected.size(),
                        Normalise{corrected.view(), intensities.y,
                                  (kNormalisedMiddle - kNormalisedDark) / (intensities.y - intensities.x),
                                  (kNormalisedBright - kNormalisedMiddle) / (intensities.z - intensities.y)});
}

Volume<u8> PreprocessedBrain::to_scan(const Volume<u8>& in_box) const {
  return reoriented(embed(in_box.executor(), in_box.view(), box.low, scan_size), orientation.inverse());
}

Volume<u8> PreprocessedBrain::from_scan(const std::vector<u8>& voxels) const {
  const Volume<u8> turned = reoriented(
      Volume<u8>::upload(mask.executor(), voxels, orientation.inverse().permuted(scan_size)), orientation);
  return embed(mask.executor(), turned.view(), Int3{} - box.low, box.size());
}

PreprocessedBrain prepare(Region region, bool with_priors, StageTimes& times) {
  Executor& executor = region.mask.executor();
  PreprocessedBrain brain;
  brain.orientation = region.orientation;
  brain.scan_size = region.values.size;
  brain.box = measure(region.mask).box.grown(1);
  brain.mask = crop(region.mask, brain.box);
  brain.voxel_mm = region.voxel_mm;
  brain.to_world = region.to_world;
  if (with_priors && region.view && region.view->is_recognised()) {
    const GridMap to_cells = region.view->from_scan(brain.box.low);
    brain.priors = {std::move(*region.view), region.view_scale, to_cells};
  }
  brain.scale = signal_scale(executor, region.values, region.mask);
  const Mask in_view =
      box_mask(executor, brain.box.size(), Box::whole(brain.scan_size).moved(Int3{} - brain.box.low));
  brain.extended = brain.mask | (dilate(brain.mask, 1) - in_view);
  const Volume<u16> intensities =
      masked(to_intensities(executor, region.values, brain.box, brain.scale), brain.extended);

  // Smooth only enough to separate the tissues' intensities: the cortex is two or three voxels thick.
  const Float3 shape =
      region.voxel_mm / all_axes(min(region.voxel_mm.x, min(region.voxel_mm.y, region.voxel_mm.z)));
  const Mask core = erode_unless_thin(brain.extended, 2);
  refuse_label_map(intensities, core);
  Volume<u16> smoothed = smooth(intensities, all_axes(1.0F) / shape);
  brain.noise = noise_in_plateau(intensities, smoothed, core);
  const float sigma =
      min(2.8F * sqrtf(brain.noise / max(IntensityHistogram(smoothed, core).quantile(0.85), 1.0F)), 1.0F);
  // The priors separate them already, and more smoothing would only mix their levels.
  constexpr float kMaxSigmaMm = 0.6F;
  smoothed = smooth(intensities, brain.priors ? in_voxels(min(sigma, kMaxSigmaMm), brain.voxel_mm)
                                              : all_axes(sigma) / shape);
  times.finish("intensities");

  const BiasFit fit =
      fit_bias(smoothed, core, region.voxel_mm, brain.priors ? brain.priors->of_voxels() : PriorsView());
  brain.fitted_with_priors = fit.used_priors;
  brain.corrected = generate(executor, intensities.size(), CorrectBias{intensities.view(), fit.field});
  brain.field = fit.field;
  brain.unevenness = fit.tissues.unevenness;
  brain.set_tissue_intensities(fit.tissues.means);
  times.finish("bias");
  return brain;
}

bool has_t1_contrast(const PreprocessedBrain& brain) {
  if (brain.priors) return brain.fitted_with_priors;
  constexpr float kSurfaceMarginMm = 4;
  constexpr double kMaxSurfaceRatio = 0.6;  // the bright tissue's share near the surface, over that inside
  const float finest = min(brain.voxel_mm.x, min(brain.voxel_mm.y, brain.voxel_mm.z));
  const Mask interior =
      erode(brain.extended, clamp(nearest_int(kSurfaceMarginMm / finest), 1, 16)) & brain.mask;
  const Mask surface_layer = brain.mask - interior;
  const Mask bright = intensities_between(brain.normalised, 128 * (kNormalisedMiddle + kNormalisedBright));
  const auto share = [&](const Mask& part) {
    return static_cast<double>(measure(part & bright).voxels) / static_cast<double>(measure(part).voxels);
  };
  return share(surface_layer) < kMaxSurfaceRatio * share(interior);  // false for NaN too
}

}  // namespace gpuseg::brain
