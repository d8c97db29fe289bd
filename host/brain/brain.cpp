#include "host/brain/brain.h"

#include "host/core/error.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {

Segmentation::Segmentation(DeviceScan& scan, const std::vector<u8>* mask, const Model& model,
                           bool with_probabilities, StageTimes& times) {
  Region region = find_region(scan, mask, model.uses_priors());
  extracted_ = region.extracted;
  times.finish("mask");
  brain_ = prepare(std::move(region), model.uses_priors(), times);
  if (model.needs_t1) has_contrast_ = has_t1_contrast(brain_);
  if (brain_.priors || scan.executor().stream() == nullptr) check_contrast();  // which then takes no wait
  const FeaturePlanes features(brain_, model.features);
  times.finish("features");
  classified_ = classify(model, features, with_probabilities);
  times.finish("classifier");
}

void Segmentation::check_contrast() const {
  if (has_contrast_ && !has_contrast_()) {
    throw input_error(
        "does not have T1 contrast, with bright white matter inside a darker cortex; for another contrast, "
        "make a model with `gpuseg train`");
  }
}

Deferred<std::vector<i64>> Segmentation::label_counts() const {
  return count_labels(classified_.labels, brain_.mask);
}

Volume<u8> Segmentation::mask() const { return brain_.to_scan(to_bytes(brain_.mask)); }

Volume<u8> Segmentation::probability(int which) const {
  return brain_.to_scan(probability_of(which, classified_.scores, classified_.labels));
}

Volume<float> Segmentation::corrected() const {
  const CorrectedValue value{brain_.corrected.view(), brain_.box.low, brain_.scale.low,
                             static_cast<float>(brain_.scale.step())};
  return reoriented(generate(brain_.mask.executor(), brain_.scan_size, value), brain_.orientation.inverse());
}

Volume<float> Segmentation::bias_field() const {
  const FieldValue value{brain_.mask.view(), brain_.box.low, brain_.field};
  return reoriented(generate(brain_.mask.executor(), brain_.scan_size, value), brain_.orientation.inverse());
}

Volume<u8> Segmentation::partial_volume(int label, const TissueOrder& order) const {
  const Volume<u8> labels = in_usual_order(classified_.labels, order);
  const auto place = static_cast<int>(std::ranges::find(order, label) - order.begin());
  return brain_.to_scan(generate(labels.executor(), labels.size(),
                                 PartialVolume{labels.view(), brain_.normalised.view(), place + 1}));
}

}  // namespace gpuseg::brain
