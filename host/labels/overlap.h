// Measures the overlap of one label in two lists of labels.
#pragma once

#include <span>

#include "gpuseg/results.h"
#include "kernels/core/portable.h"

namespace gpuseg {

/// Returns the Dice coefficient of one label, or NaN if neither list holds it.
inline double dice(std::span<const u8> labels, std::span<const u8> truth, int label) {
  LabelAgreement agreement;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    agreement.voxels += labels[i] == label ? 1 : 0;
    agreement.true_voxels += truth[i] == label ? 1 : 0;
    agreement.shared_voxels += labels[i] == label && truth[i] == label ? 1 : 0;
  }
  return agreement.dice();
}

}  // namespace gpuseg
