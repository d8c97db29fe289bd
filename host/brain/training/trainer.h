// Collects examples from labelled scans, fits a classifier to them, and scores it on held-out voxels.
#pragma once

#include "host/brain/model.h"
#include "host/brain/tissue_order.h"
#include "host/brain/training/fitting.h"

namespace gpuseg::train {

struct TrainingOptions {
  brain::FeatureSet features;
  bool bayes = false;
  u64 seed = 1;
  i64 examples_per_scan = 0;
  int max_steps = 0;
};

/// Returns the features that a value of the setting `features` stands for.
brain::FeatureSet feature_set(std::string_view name);

struct Trained {
  brain::Model model;
  /// The Dice score of each of the model's tissues on voxels that fitting never saw, or NaN if there were
  /// none.
  std::vector<double> held_out_dice;
};

class Trainer {
 public:
  Trainer(Executor& executor, TrainingOptions options);

  /// Preprocesses a scan as labelling with the finished model will. `mask` may be null.
  [[nodiscard]] brain::PreprocessedBrain prepare(ScanReader& scan, const std::vector<u8>* mask) const;
  /// Takes examples from a scan. The `labels` lie on the scan's grid, and 0 means not labelled.
  void add(const brain::PreprocessedBrain& brain, const std::vector<u8>& labels);
  [[nodiscard]] Trained fit(const std::function<void(double)>& progress) const;

 private:
  [[nodiscard]] std::vector<double> score(const brain::Model& model) const;

  Executor& executor_;
  TrainingOptions options_;
  Random random_;
  Examples examples_;
  Examples held_out_;
  int scans_ = 0;
  brain::LabelStatistics statistics_;
  bool all_t1_ = true;
};

}  // namespace gpuseg::train
