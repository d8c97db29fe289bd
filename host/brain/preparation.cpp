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

PreprocessedBrain prepare(const Region& region, const Geometry& geometry, StageTimes& times) {
  Executor& executor = region.mask.executor();
  PreprocessedBrain brain;
  brain.box = measure(region.mask).box.grown(1);
  brain.mask = crop(region.mask, brain.box);
  brain.voxel_mm = region.voxel_mm;
  brain.to_world = geometry.voxel_to_world();
  brain.scale = signal_scale(executor, region.values, region.mask);
  const Mask in_view =
      box_mask(executor, brain.box.size(), Box::whole(geometry.size).moved(Int3{} - brain.box.low));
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
  smoothed = smooth(intensities, all_axes(sigma) / shape);
  times.finish("greys");

  const BiasFit fit = fit_bias(smoothed, core, region.voxel_mm);
  brain.corrected = generate(executor, intensities.size(), CorrectBias{intensities.view(), fit.field});
  brain.field = fit.field;
  brain.unevenness = fit.tissues.unevenness;
  brain.set_tissue_intensities(fit.tissues.means);
  times.finish("bias");
  return brain;
}

bool has_t1_contrast(const PreprocessedBrain& brain) {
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
