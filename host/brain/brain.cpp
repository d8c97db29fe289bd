#include "host/brain/brain.h"

#include "host/core/error.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

/// Sets a tissue's shares to 255 in the voxels that were corrected to its label, and to 0 in the other
/// corrected ones.
Volume<u8> with_corrections(Volume<u8> shares, int label, const std::vector<u8>& corrections) {
  if (corrections.empty()) return shares;
  std::vector<u8> voxels = shares.download();
  std::ranges::transform(voxels, corrections, voxels.begin(), [&](u8 share, u8 corrected) -> u8 {
    if (corrected == 0) return share;
    return corrected == label ? 255 : 0;
  });
  return Volume<u8>::upload(shares.executor(), voxels, shares.size());
}

}  // namespace

Segmentation segment(DeviceScan& scan, const std::vector<u8>* mask, const Model& model,
                     bool with_probabilities, StageTimes& times) {
  PreprocessedBrain brain = preprocess(scan, mask, model.uses_priors(), times);
  if (model.needs_t1 && !has_t1_contrast(brain)) {
    throw input_error(
        "does not have T1 contrast, with bright white matter inside a darker cortex; for another contrast, "
        "make a model with `gpuseg train`");
  }
  const FeaturePlanes features = compute_features(brain, model.features);
  times.finish("features");
  auto [labels, scores] = classify(model, features, with_probabilities);
  times.finish("classifier");
  return {std::move(brain), std::move(labels), std::move(scores)};
}

void Segmentation::correct(const LabelRuns& corrected,
                           const std::function<Segmentation(const std::vector<u8>*)>& segment_within) {
  std::vector<u8> changed = label_map().download();
  std::vector<u8> voxels(changed.size());
  corrected.decode(0, {voxels.data(), brain.scan.size}, labels.executor().host());
  if (!std::ranges::equal(voxels, changed, [](u8 now, u8 before) { return (now == 0) == (before == 0); })) {
    const bool whole_head = brain.whole_head;
    *this = segment_within(&voxels);
    brain.whole_head = whole_head;
  }
  std::ranges::transform(voxels, changed, changed.begin(),
                         [](u8 now, u8 before) { return now == before ? u8{0} : now; });
  corrections = std::move(changed);
  labels = brain.from_scan(voxels);
}

Volume<u8> Segmentation::mask() const { return brain.to_scan(to_bytes(brain.mask)); }

Volume<u8> Segmentation::probability(int which, int label) const {
  return with_corrections(brain.to_scan(probability_of(which, scores, labels)), label, corrections);
}

Volume<float> Segmentation::corrected() const {
  const CorrectedValue value{brain.corrected.view(), brain.scale.low, static_cast<float>(brain.scale.step())};
  return brain.to_scan(generate(labels.executor(), brain.size(), value));
}

Volume<float> Segmentation::corrected_head(const StoredView& scan) const {
  return with_values(scan, [&]<class T>(const Values<T>& values) {
    return generate(labels.executor(), scan.size,
                    CorrectedHead<T>{values, AffineMap::of(voxel_to_voxel(brain.scan, brain.grid)),
                                     brain.extent, brain.field, *brain.field_range, brain.scale.low});
  });
}

Volume<float> Segmentation::bias_field() const {
  return brain.to_scan(generate(brain.mask, FieldValue{brain.field}));
}

Volume<u8> Segmentation::partial_volume(int label, const TissueOrder& order) const {
  const Volume<u8> tissues = in_usual_order(labels, order);
  const auto place = static_cast<int>(std::ranges::find(order, label) - order.begin());
  const PartialVolume share{tissues.view(), brain.normalised.view(), place + 1};
  return with_corrections(brain.to_scan(generate(labels.executor(), brain.size(), share)), label,
                          corrections);
}

}  // namespace gpuseg::brain
