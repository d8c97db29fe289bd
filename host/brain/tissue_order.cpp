#include "host/brain/tissue_order.h"

#include "host/labels/label_map.h"
#include "kernels/brain/features.h"
#include "kernels/brain/relabel.h"
#include "kernels/image/mask.h"

namespace gpuseg::brain {
namespace {

constexpr struct {
  /// A voxel counts as deep from this far below the brain's surface, which is below most cortex.
  float margin_mm = 10;
  /// The depth from which a voxel counts as deep is capped at this many voxels, to bound the erosion's time.
  int max_margin_voxels = 32;
  /// A label is shallower than another if its share of deep voxels is under this fraction of the other's.
  double shallower_ratio = 0.8;
} kDepth;

}  // namespace

void LabelStatistics::add(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  const float finest = smallest(brain.voxel_mm);
  const Mask deep =
      erode(brain.extended, clamp(nearest_int(kDepth.margin_mm / finest), 1, kDepth.max_margin_voxels));
  const PendingHistogram pending =
      histogram(labels.executor(), brain.mask.view(),
                LabelIntensityBin{labels.view(), brain.normalised.view(), deep.view()});
  const Histogram counts = *pending;
  for (int bin = 0; bin < 4 * LabelIntensityBin::kPerLabel; ++bin) {
    Sums& sums = by_label_[bin / LabelIntensityBin::kPerLabel];
    sums.voxels += counts[bin];
    sums.deep_voxels += (bin & LabelIntensityBin::kDeep) != 0 ? counts[bin] : 0;
    sums.intensities += bin % LabelIntensityBin::kDeep * counts[bin];
  }
}

double LabelStatistics::mean_intensity(int label) const {
  return static_cast<double>(by_label_[label].intensities) / static_cast<double>(by_label_[label].voxels);
}

bool LabelStatistics::is_shallower(int label, int other) const {
  const auto deep_share = [](const Sums& sums) {
    return static_cast<double>(sums.deep_voxels) / static_cast<double>(sums.voxels);
  };
  return deep_share(by_label_[label]) < kDepth.shallower_ratio * deep_share(by_label_[other]);
}

bool LabelStatistics::allows_usual_order() const {
  const bool first_is_between =
      (mean_intensity(1) - mean_intensity(2)) * (mean_intensity(1) - mean_intensity(3)) < 0;
  return !first_is_between && !is_shallower(3, 2);
}

std::optional<TissueOrder> LabelStatistics::t1_order() const {
  // The order is the one in which the labels' mean intensities best match these typical ones. A missing label
  // is left out of the match.
  constexpr std::array kTypical{kNormalisedDark, kNormalisedMiddle, kNormalisedBright};
  TissueOrder order = kUsualOrder;
  std::pair<double, TissueOrder> best{INFINITY, order};
  do {
    double error = 0;
    for (int i = 0; i < 3; ++i)
      error += by_label_[order[i]].voxels > 0 ? square(mean_intensity(order[i]) - kTypical[i]) : 0;
    best = std::min(best, {error, order});
  } while (std::ranges::next_permutation(order).found);
  order = best.second;
  return order == kUsualOrder || !is_shallower(order[2], order[1]) ? std::optional(order) : std::nullopt;
}

std::vector<i64> count_labels(const Volume<u8>& labels, const Mask& mask) {
  const PendingHistogram bins = histogram(labels.executor(), mask.view(), ByteBin{labels.view()});
  std::vector<i64> counts(kLabelValues);
  for (int label = 0; label < kLabelValues; ++label) counts[label] = (*bins)[label];
  return counts;
}

Volume<u8> in_usual_order(const Volume<u8>& labels, const TissueOrder& order) {
  return generate(labels.executor(), labels.size(), Renumber{labels.view(), {order[0], order[1], order[2]}});
}

std::vector<Tissue> tissues_in(const TissueOrder& order) {
  std::vector<Tissue> tissues = brain_tissues();
  for (int i = 0; i < 3; ++i) tissues[i].label = order[i];
  std::ranges::sort(tissues, {}, &Tissue::label);
  return tissues;
}

}  // namespace gpuseg::brain
