// Trains a model on users' scans and labels, and writes its file.
#pragma once

#include "gpuseg/settings.h"
#include "host/brain/training/trainer.h"

namespace gpuseg::train {

struct LabelledScan {
  ScanSource scan, labels;
  std::optional<ScanSource> mask;
};
using TrainingSet = std::vector<LabelledScan>;

/// Trains with the features, the classifier and the seed of `settings`, and writes the model to `output`.
Trained train_and_write(const TrainingSet& set, const Training& settings, const std::filesystem::path& output,
                        Executor& executor, const std::function<void(const Progress&)>& progress);

}  // namespace gpuseg::train
