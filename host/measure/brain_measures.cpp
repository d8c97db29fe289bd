#include "host/measure/brain_measures.h"

#include <numeric>

#include "kernels/brain/partial_volume.h"
#include "kernels/image/mask.h"

namespace gpuseg {
namespace {

constexpr i64 kEnoughForNoise = 5000;  // voxels

/// The field's range over the brain, as a share of its middle.
double non_uniformity(const brain::Prepared& brain) {
  const FieldRange::Result range =
      reduce(brain.normalised.executor(), ceil_div(brain.mask.size(), all_axes(FieldRange::kStride)),
             FieldRange{brain.mask.view(), brain.field});
  const double ratio = exact_exp2(clamp(range.high - range.low, 0.0F, 4.0F));
  return 2 * (ratio - 1) / (ratio + 1);
}

}  // namespace

BrainMeasures measure_brain(const brain::Prepared& brain, const Volume<u8>& labels,
                            const std::vector<i64>& counts, bool is_t1) {
  BrainMeasures measures{{}, 100 * brain.noise / brain.tissue_intensities.z, 100 * non_uniformity(brain)};
  if (!is_t1 || std::accumulate(counts.begin() + 4, counts.end(), i64{0}) > 0) return measures;
  // Before its bias was known, the brightest part of the scan need not have been white matter alone.
  const Mask white = erode(bytes_at_least(labels, 3), 2);
  if (measure(white).voxels >= kEnoughForNoise)
    measures.noise_percent = 100 * noise_in(brain.corrected, white) / brain.tissue_intensities.z;
  const BoundaryExcess excess = reduce(labels.executor(), labels.size() - all_axes(2),
                                       SumBoundaryExcess{labels.view(), brain.normalised.view()});
  const double to_grey = static_cast<double>(excess.dark) / (256 * (kNormalisedMiddle - kNormalisedDark));
  const double to_white =
      static_cast<double>(excess.bright) / (256 * (kNormalisedBright - kNormalisedMiddle));
  const auto moved = [&](int label, double gain) {
    return max(static_cast<double>(counts[label]) + gain, 0.0);
  };
  measures.partial_voxels = {moved(1, -to_grey), moved(2, to_grey - to_white), moved(3, to_white)};
  return measures;
}

}  // namespace gpuseg
