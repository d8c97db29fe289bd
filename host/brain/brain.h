// CSF, grey and white matter in a T1 MRI scan, or whatever a trained model labels.
#pragma once

#include "host/brain/model.h"
#include "host/brain/tissue_order.h"

namespace gpuseg::brain {

/// Volumes stay on the executor until they are asked for, and then come on the scan's own grid.
class Segmentation {
 public:
  /// `mask` is null, or has a byte for each voxel. Throws an Error if the scan does not suit the model,
  /// here or in `check_contrast`.
  Segmentation(DeviceScan& scan, const std::vector<u8>* mask, const Model& model, bool with_probabilities,
               StageTimes& times);

  /// Throws InputError if the model needs T1 contrast and the scan has none. It waits for the GPU, so call it
  /// once all other work is queued, and before any result is used.
  void check_contrast() const;

  [[nodiscard]] const PreprocessedBrain& prepared() const { return brain_; }
  [[nodiscard]] bool was_whole_head() const { return extracted_; }
  /// The number of voxels with each label but 0.
  [[nodiscard]] Deferred<std::vector<i64>> label_counts() const;

  [[nodiscard]] const Volume<u8>& labels_in_box() const { return classified_.labels; }
  [[nodiscard]] Volume<u8> labels() const { return brain_.to_scan(classified_.labels); }
  [[nodiscard]] Volume<u8> mask() const;
  /// From 0 to 255, for one of the model's classes.
  [[nodiscard]] Volume<u8> probability(int which) const;
  /// The scan's values without their bias; 0 outside the brain.
  [[nodiscard]] Volume<float> corrected() const;
  /// The factor by which the field multiplied them.
  [[nodiscard]] Volume<float> bias_field() const;
  /// The share of each voxel, from 0 to 255, that a tissue fills. `order` says which label is which.
  [[nodiscard]] Volume<u8> partial_volume(int label, const TissueOrder& order) const;

 private:
  bool extracted_ = false;
  PreprocessedBrain brain_;
  Deferred<bool> has_contrast_;  // empty if the model needs none
  Classified classified_;
};

}  // namespace gpuseg::brain
