#include "host/brain/tissue_order.h"

#include "kernels/brain/features.h"
#include "kernels/brain/relabel.h"

namespace gpuseg::brain {

LabelIntensities::LabelIntensities(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  const std::vector<i64> counts =
      histogram(labels.executor(), labels.size(), LabelIntensityBin{labels.view(), brain.normalised.view()});
  for (int bin = 256; bin < 4 * 256; ++bin) add(bin / 256, bin % 256, counts[bin]);
}

void LabelIntensities::add(int label, int intensity, i64 voxels) {
  if (label < 1 || label > 3) return;
  sums_[label - 1] += intensity * voxels;
  voxels_[label - 1] += voxels;
}

std::optional<TissueOrder> LabelIntensities::order(bool is_t1) const {
  const auto mean = [&](int label) {
    return static_cast<double>(sums_[label - 1]) / static_cast<double>(voxels_[label - 1]);
  };
  if (!is_t1) {
    // Grey matter is brighter than white in both. Comparisons with a missing label's NaN are false.
    const bool csf_is_between = mean(1) > mean(3) && mean(1) < mean(2);
    return mean(3) > mean(2) || csf_is_between ? std::nullopt : std::optional(kUsualOrder);
  }
  // The order whose typical intensities are nearest. With all three labels, that is the order of their means.
  constexpr std::array kTypical{kNormalisedDark, kNormalisedMiddle, kNormalisedBright};
  TissueOrder order = kUsualOrder;
  std::pair<double, TissueOrder> best{INFINITY, order};
  do {
    double error = 0;
    for (int i = 0; i < 3; ++i) error += voxels_[order[i] - 1] > 0 ? square(mean(order[i]) - kTypical[i]) : 0;
    best = std::min(best, {error, order});
  } while (std::ranges::next_permutation(order).found);
  return best.second;
}

std::vector<Tissue> tissues_in(const TissueOrder& order) {
  std::vector<Tissue> tissues = brain_tissues();
  for (int i = 0; i < 3; ++i) tissues[i].label = order[i];
  std::ranges::sort(tissues, {}, &Tissue::label);
  return tissues;
}

}  // namespace gpuseg::brain
