// From users' scans and labels to a model file.
#pragma once

#include "host/brain/training/trainer.h"

namespace gpuseg::train {

struct TrainingSet {
  struct LabelledScan {
    ScanSource scan, labels;
    std::optional<ScanSource> mask;
  };
  std::vector<LabelledScan> scans;
  std::string features, classifier;  // as the command line names them
  u64 seed = 1;
  std::filesystem::path output;
  bool force = false;
};

/// Calls `reading` before each scan, and then `fitting` with the share that is done.
Trained learn(const TrainingSet& set, Executor& executor, const std::function<void(std::size_t)>& reading,
              const std::function<void(double)>& fitting);

}  // namespace gpuseg::train
