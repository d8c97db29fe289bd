// Labels CSF, grey and white matter in a T1 MRI scan, or whatever a trained model labels.
#pragma once

#include "host/brain/model.h"
#include "host/brain/tissue_order.h"
#include "host/labels/label_runs.h"

namespace gpuseg::brain {

/// A labelled brain on an executor. The members lie on the brain's own grid. The functions return their maps
/// on the scan's grid, with 0 outside the brain.
struct Segmentation {
  PreprocessedBrain brain;
  Volume<u8> labels;
  Volume<float> scores;  // Each class's log odds, if probabilities were asked for.
  /// On the scan's grid, this has the label of each voxel that a person changed, and 0 elsewhere. Such a
  /// voxel is certain, and wholly of its tissue. It is empty if nothing was corrected.
  std::vector<u8> corrections = {};

  /// Replaces the labels by corrected ones on the scan's grid. If those have another outline, the scan is
  /// prepared again by `segment_within`, which takes a mask.
  void correct(const LabelRuns& corrected,
               const std::function<Segmentation(const std::vector<u8>*)>& segment_within);

  [[nodiscard]] Volume<u8> label_map() const { return brain.to_scan(labels); }
  [[nodiscard]] Volume<u8> mask() const;
  /// Returns the probability of one of the model's classes, which has this label, from 0 to 255.
  [[nodiscard]] Volume<u8> probability(int which, int label) const;
  /// Returns the scan's values with the bias field divided out.
  [[nodiscard]] Volume<float> corrected() const;
  /// Returns all of the scan that was labelled, with the bias field carried on beyond the brain and divided
  /// out.
  [[nodiscard]] Volume<float> corrected_head(const StoredView& scan) const;
  /// Returns the factor by which the bias field multiplied the scan's values.
  [[nodiscard]] Volume<float> bias_field() const;
  /// Returns the share of each voxel, from 0 to 255, that a tissue fills. `order` says which label is which.
  [[nodiscard]] Volume<u8> partial_volume(int label, const TissueOrder& order) const;
};

/// Labels a scan. `mask` is null, or has a byte for each voxel. Throws InputError if the scan shows no brain,
/// or lacks the T1 contrast that the model needs.
Segmentation segment(DeviceScan& scan, const std::vector<u8>* mask, const Model& model,
                     bool with_probabilities, StageTimes& times);

}  // namespace gpuseg::brain
