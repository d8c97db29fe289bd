#include "host/measure/brain_measures.h"

#include <numeric>

#include "host/measure/volumes.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/brain/structures.h"
#include "kernels/image/mask.h"

namespace gpuseg {
namespace {

constexpr struct {
  int erosion_voxels = 2;  // keeps the noise's region clear of white matter's boundary
  i64 min_voxels = 5000;   // for a steady median
} kWhiteMatterNoise;

/// The bias field's range over the brain, as a share of its middle.
Deferred<double> non_uniformity(const brain::PreprocessedBrain& brain) {
  return [range = reduce(brain.mask.executor(), ceil_div(brain.size(), all_axes(FieldRange::kStride)),
                         FieldRange{brain.mask.view(), brain.field})] {
    constexpr float kMaxLog2Range = 4;  // as BiasField::correction is clamped
    const double ratio = exact_exp2(clamp(range->high - range->low, 0.0F, kMaxLog2Range));
    return 2 * (ratio - 1) / (ratio + 1);
  };
}

/// The voxels that CSF, grey and white matter gain when those on their boundaries are shared out by
/// intensity.
Deferred<std::array<double, 3>> partial_volume_gains(const brain::PreprocessedBrain& brain,
                                                     const Volume<u8>& labels) {
  return [excess = reduce(labels.executor(), MaskWords{brain.mask.view()},
                          SumBoundaryExcess{labels.view(), brain.normalised.view()})] {
    const double to_grey = static_cast<double>(excess->dark) / (256 * (kNormalisedMiddle - kNormalisedDark));
    const double to_white =
        static_cast<double>(excess->bright) / (256 * (kNormalisedBright - kNormalisedMiddle));
    return std::array{-to_grey, to_grey - to_white, to_white};
  };
}

/// Before its bias was known, the brightest part of the scan need not have been white matter alone.
Deferred<float> noise_in_white_matter(const brain::PreprocessedBrain& brain, const Volume<u8>& labels) {
  Mask white(labels.executor(), labels.size());
  for_each(labels.executor(), word_grid(labels.size()), FindWhiteMatter{labels.view(), white.view().words});
  white = erode(white, kWhiteMatterNoise.erosion_voxels);
  return [extent = measure(white), noise = estimate_noise(brain.corrected, white), earlier = brain.noise] {
    return extent->voxels >= kWhiteMatterNoise.min_voxels ? *noise : earlier;
  };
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

IntensityMeasures::IntensityMeasures(const brain::PreprocessedBrain& brain, const Volume<u8>& labels,
                                     const std::optional<brain::TissueOrder>& t1_order)
    : order_(t1_order),
      white_(brain.tissue_intensities.z),
      noise_([noise = brain.noise] { return noise; }),
      non_uniformity_(non_uniformity(brain)) {
  if (!t1_order) return;
  const Volume<u8> renumbered =
      *t1_order != brain::kUsualOrder ? brain::in_usual_order(labels, *t1_order) : Volume<u8>();
  const Volume<u8>& dark_to_bright = *t1_order != brain::kUsualOrder ? renumbered : labels;
  noise_ = noise_in_white_matter(brain, dark_to_bright);
  gains_ = partial_volume_gains(brain, dark_to_bright);
}

void IntensityMeasures::add_to(Measurements& measurements, const Geometry& geometry) const {
  measurements.brain.noise_percent = rounded(100 * noise_() / white_);
  measurements.brain.non_uniformity_percent = rounded(100 * non_uniformity_());
  if (!order_) return;
  for (TissueVolume& tissue : measurements.tissues) {
    if (const auto* place = std::ranges::find(*order_, tissue.label); place != order_->end())
      tissue.partial_volume_mm3 = geometry.volume_mm3(
          max(static_cast<double>(tissue.voxels) + gains_()[place - order_->begin()], 0.0));
  }
}

void measure_structures(const std::vector<i64>& counts, const Geometry& geometry, BrainMeasures& measures) {
  const auto volume = [&](Structure structure) {
    return geometry.volume_mm3(static_cast<double>(counts[structure]));
  };
  measures.ventricles_mm3 = volume(kVentricleRegion);
  measures.deep_grey_mm3 = volume(kDeepGreyRegion);
  measures.cortex_mm3 = volume(kCortexRegion);
  measures.cerebellum_mm3 = volume(kCerebellumRegion);
  measures.brainstem_mm3 = volume(kBrainstemRegion);
}

std::optional<brain::TissueOrder> find_t1_order(const brain::PreprocessedBrain& brain,
                                                const Volume<u8>& labels, const std::vector<i64>& counts) {
  if (std::accumulate(counts.begin() + 4, counts.end(), i64{0}) > 0 || !has_t1_contrast(brain)())
    return std::nullopt;
  brain::LabelStatistics statistics;
  statistics.add(brain, labels);
  return statistics.t1_order();
}

Measurements measure_brain(const LabelFile& labels, ScanReader& scan, Executor& executor) {
  const Geometry& grid = scan.header().geometry;
  if (!same_grid(grid, labels.geometry)) throw input_error("does not lie on the same grid as the labels");
  DeviceScan loaded(executor, scan);
  std::vector<u8> voxels(voxel_count(grid.size));
  labels.runs.decode(0, {voxels.data(), grid.size}, executor);
  StageTimes times;
  const brain::PreprocessedBrain brain = prepare(brain::find_region(loaded, &voxels, true), true, times);
  const Volume<u8> in_box = brain.from_scan(voxels);

  const auto order = find_t1_order(brain, in_box, labels.runs.counts());
  const bool has_usual_names =
      std::ranges::equal(labels.tissues, brain_tissues(), {}, &Tissue::name, &Tissue::name);
  Measurements measurements =
      measure_brain(labels.geometry, order && has_usual_names ? brain::tissues_in(*order) : labels.tissues,
                    labels.runs.counts());
  if (has_usual_names && order.value_or(brain::kUsualOrder) != brain::kUsualOrder)
    measurements.warnings.push_back(
        fmt::format("the scan shows CSF, GM and WM to have the labels {}", fmt::join(*order, ", ")));
  IntensityMeasures(brain, in_box, order).add_to(measurements, labels.geometry);
  return measurements;
}

}  // namespace gpuseg
