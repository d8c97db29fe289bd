#include "host/brain/brain.h"

#include "host/core/error.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {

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

Volume<u8> Segmentation::mask() const { return brain.to_scan(to_bytes(brain.mask)); }

Volume<u8> Segmentation::probability(int which) const {
  return brain.to_scan(probability_of(which, scores, labels));
}

Volume<float> Segmentation::corrected() const {
  const CorrectedValue value{brain.corrected.view(), brain.scale.low, static_cast<float>(brain.scale.step())};
  return brain.to_scan(generate(labels.executor(), brain.size(), value));
}

Volume<float> Segmentation::bias_field() const {
  return brain.to_scan(generate(brain.mask, FieldValue{brain.field}));
}

Volume<u8> Segmentation::partial_volume(int label, const TissueOrder& order) const {
  const Volume<u8> tissues = in_usual_order(labels, order);
  const auto place = static_cast<int>(std::ranges::find(order, label) - order.begin());
  return brain.to_scan(generate(labels.executor(), brain.size(),
                                PartialVolume{tissues.view(), brain.normalised.view(), place + 1}));
}

}  // namespace gpuseg::brain
