#include "host/measure/brain_measures.h"

#include <numeric>

#include "host/brain/texture.h"
#include "host/io/wrapped_values.h"
#include "host/measure/volumes.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/brain/structures.h"
#include "kernels/brain/texture.h"
#include "kernels/image/mask.h"

namespace gpuseg {
namespace {

/// Returns how many voxels CSF, grey and white matter gain when the voxels on their boundaries are shared out
/// by intensity.
std::array<double, 3> partial_volume_gains(const brain::PreprocessedBrain& brain, const Volume<u8>& labels) {
  const auto excess = *reduce(labels.executor(), MaskWords{brain.mask.view()},
                              SumBoundaryExcess{labels.view(), brain.normalised.view()});
  const double to_grey = static_cast<double>(excess.dark) / (256 * (kNormalisedMiddle - kNormalisedDark));
  const double to_white =
      static_cast<double>(excess.bright) / (256 * (kNormalisedBright - kNormalisedMiddle));
  const double past_grey = static_cast<double>(excess.direct) / (256 * (kNormalisedBright - kNormalisedDark));
  return {-to_grey - past_grey, to_grey - to_white, to_white + past_grey};
}

/// Measures the noise again within the labelled white matter. The first estimate came from the brightest part
/// of the uncorrected scan, which need not have been white matter alone.
float noise_in_white_matter(const brain::PreprocessedBrain& brain, const Volume<u8>& labels) {
  // With fewer voxels than this the median would be unsteady, so the first estimate of the noise is kept.
  constexpr i64 kMinVoxels = 5000;
  const Mask white = brain::inner_white_matter(labels);
  const Pending<float> noise = estimate_noise(brain.corrected, white);
  return measure(white)->voxels >= kMinVoxels ? *noise : brain.noise;
}

/// Sets the contrast-to-noise ratio and the coefficient of joint variation of grey and white matter.
void measure_contrast(const brain::PreprocessedBrain& brain, const Volume<u8>& labels,
                      BrainMeasures& measures) {
  const auto sums = *reduce(labels.executor(), texture_grid(labels.size()),
                            SumTissueMoments{labels.view(), brain.corrected.view()});
  const auto moment = [&](int tissue, int order) {
    return static_cast<double>(sums.of[tissue][order]) / static_cast<double>(sums.of[tissue][0]);
  };
  const auto variance = [&](int tissue) { return moment(tissue, 2) - square(moment(tissue, 1)); };
  const double contrast = std::abs(moment(1, 1) - moment(0, 1));
  if (!std::isnormal(contrast) || variance(0) <= 0 || variance(1) <= 0) return;
  measures.cnr = rounded(
      contrast / std::sqrt(square(brain.air_deviation() / brain.scale.step()) + variance(0) + variance(1)));
  measures.cjv = rounded((std::sqrt(variance(0)) + std::sqrt(variance(1))) / contrast);
}

}  // namespace

Measurements measure_brain(const Geometry& geometry, const std::vector<Tissue>& tissues,
                           const std::vector<i64>& counts) {
  Measurements measurements{Anatomy::kBrain, geometry.spacing_mm(),
                            tissue_volumes(tissues, counts, geometry)};
  i64 total = 0;
  for (const Tissue& tissue : tissues) total += counts[tissue.label];
  measurements.brain.total_mm3 = geometry.volume_mm3(static_cast<double>(total));
  return measurements;
}

void measure_intensities(const brain::PreprocessedBrain& brain, const Volume<u8>& labels,
                         const std::optional<brain::TissueOrder>& t1_order, const Geometry& geometry,
                         Measurements& measurements) {
  float noise = brain.noise;
  if (t1_order) {
    const bool is_usual = *t1_order == brain::kUsualOrder;
    const Volume<u8> renumbered = is_usual ? Volume<u8>() : brain::in_usual_order(labels, *t1_order);
    const Volume<u8>& dark_to_bright = is_usual ? labels : renumbered;
    noise = noise_in_white_matter(brain, dark_to_bright);
    measure_contrast(brain, dark_to_bright, measurements.brain);
    const std::array<double, 3> gains = partial_volume_gains(brain, dark_to_bright);
    for (TissueVolume& tissue : measurements.tissues) {
      if (const auto* place = std::ranges::find(*t1_order, tissue.label); place != t1_order->end())
        tissue.partial_volume_mm3 = geometry.volume_mm3(
            max(static_cast<double>(tissue.voxels) + gains[place - t1_order->begin()], 0.0));
    }
  }
  measurements.brain.noise_percent = rounded(100 * noise / brain.tissue_intensities.z);
  measurements.brain.non_uniformity_percent = rounded(100 * brain.non_uniformity());
}

void measure_regions(const std::vector<i64>& counts, const Geometry& geometry, BrainMeasures& measures) {
  const auto volume = [&](Region region) { return geometry.volume_mm3(static_cast<double>(counts[region])); };
  measures.ventricles_mm3 = volume(kVentricleRegion);
  measures.deep_grey_mm3 = volume(kDeepGreyRegion);
  measures.cortex_mm3 = volume(kCortexRegion);
  measures.cerebellum_mm3 = volume(kCerebellumRegion);
  measures.brainstem_mm3 = volume(kBrainstemRegion);
}

std::optional<brain::TissueOrder> find_t1_order(const brain::PreprocessedBrain& brain,
                                                const Volume<u8>& labels, const std::vector<i64>& counts) {
  if (std::accumulate(counts.begin() + 4, counts.end(), i64{0}) > 0 || !has_t1_contrast(brain))
    return std::nullopt;
  brain::LabelStatistics statistics;
  statistics.add(brain, labels);
  return statistics.t1_order();
}

Measurements measure_brain(const LabelFile& labels, ScanReader& scan, Executor& executor) {
  const Geometry& grid = scan.header().geometry;
  if (!same_grid(grid, labels.geometry)) throw input_error("does not lie on the same grid as the labels");
  std::vector<u8> voxels(voxel_count(grid.size));
  labels.runs.decode(0, {voxels.data(), grid.size}, executor);
  StageTimes times;
  brain::PreprocessedBrain brain;
  with_unwrapped_values(scan, [&](ScanReader& values) {
    DeviceScan loaded(executor, values);
    brain = brain::preprocess(loaded, &voxels, true, times);
  });
  const Volume<u8> cropped = brain.from_scan(voxels);

  const auto order = find_t1_order(brain, cropped, labels.runs.counts());
  const bool has_usual_names =
      std::ranges::equal(labels.tissues, brain_tissues(), {}, &Tissue::name, &Tissue::name);
  Measurements measurements =
      measure_brain(labels.geometry, order && has_usual_names ? brain::tissues_in(*order) : labels.tissues,
                    labels.runs.counts());
  if (has_usual_names && order.value_or(brain::kUsualOrder) != brain::kUsualOrder)
    measurements.warnings.push_back(
        fmt::format("the scan shows CSF, GM and WM to have the labels {}", fmt::join(*order, ", ")));
  measure_intensities(brain, cropped, order, labels.geometry, measurements);
  return measurements;
}

}  // namespace gpuseg
