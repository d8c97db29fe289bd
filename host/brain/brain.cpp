#include "host/brain/brain.h"

#include "host/core/error.h"
#include "kernels/brain/features.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {

Segmentation::Segmentation(DeviceScan& scan, const std::vector<u8>* mask, const Model& model,
                           bool with_probabilities, StageTimes& times)
    : size_(scan.size()) {
  const Region region = find_region(scan, mask);
  extracted_ = region.extracted;
  times.finish("mask");
  brain_ = prepare(region, scan.header().geometry, times);
  if (model.needs_t1 && !has_t1_contrast(brain_)) {
    throw input_error(
        "does not have T1 contrast, with bright white matter inside a darker cortex; for another contrast, "
        "make a model with `gpuseg train`");
  }
  const FeaturePlanes features(brain_, model.features);
  times.finish("features");
  classified_ = classify(model, features, with_probabilities);
  times.finish("classifier");
}

Volume<u8> Segmentation::on_scan_grid(const Volume<u8>& part) const {
  return embed(part.executor(), part.view(), brain_.box.low, size_);
}

std::vector<i64> Segmentation::label_counts() const {
  return histogram(classified_.labels.executor(), classified_.labels.size(),
                   ByteBin{classified_.labels.view()});
}

Volume<u8> Segmentation::mask() const {
  Volume<u8> bytes(brain_.mask.executor(), brain_.mask.size());
  to_bytes(brain_.mask, bytes.view());
  return on_scan_grid(bytes);
}

Volume<u8> Segmentation::probability(int which) const {
  return on_scan_grid(probability_of(which, classified_.scores, classified_.labels));
}

Volume<float> Segmentation::corrected() const {
  return generate(brain_.corrected.executor(), size_,
                  CorrectedValue{brain_.corrected.view(), brain_.box.low, brain_.scale.low,
                                 static_cast<float>(brain_.scale.step())});
}

}  // namespace gpuseg::brain
