// Runs both whole pipelines on phantoms, for comparing one executor with another.
#pragma once

#include "host/brain/model.h"
#include "host/phantom/phantom.h"
#include "host/tooth/tooth.h"

namespace gpuseg {

struct LabelledTooth {
  std::vector<u8> labels;
  tooth::Result result;
};

LabelledTooth label_tooth(Executor& executor, ScanReader& scan, const tooth::Options& options = {},
                          std::size_t resident_bytes = DeviceScan::kResidentBytes);
std::vector<u8> label_brain(Executor& executor, ScanReader& scan,
                            const brain::Model& model = brain::Model::built_in());

/// Dice of one label.
double dice(const std::vector<u8>& labels, const std::vector<u8>& truth, int label);

struct CheckResult {
  std::string pipeline;
  i64 differing_voxels = 0;  // from the baseline's labels
  double worst_dice = 0;     // against the phantom's truth

  [[nodiscard]] bool passed() const { return differing_voxels == 0 && worst_dice > 0.8; }
};

std::vector<CheckResult> check_against(Executor& baseline, Executor& tested);

}  // namespace gpuseg
