// Tells the teeth of a label map apart.
#pragma once

#include "host/labels/label_runs.h"
#include "kernels/core/executor.h"

namespace gpuseg {

/// Returns the labels of each tooth, largest first. Teeth that touch are parted at their contact. The work is
/// done on the CPU.
std::vector<LabelRuns> separate_teeth(LabelRuns labels, Float3 voxel_shape, Executor& threads);

}  // namespace gpuseg
