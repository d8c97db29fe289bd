// Splits a label map into one for each tooth.
#pragma once

#include "host/labels/label_runs.h"
#include "host/tooth/tooth.h"

namespace gpuseg {

/// The labels of each tooth, largest first.
std::vector<LabelRuns> separate_teeth(LabelRuns labels, const tooth::ToothIndexMap& owners);

/// Finds the teeth from their labels alone, as the pipeline does in a scan. Debris belongs to none.
tooth::ToothIndexMap find_teeth(const LabelRuns& labels, Float3 voxel_shape, Executor& executor);

}  // namespace gpuseg
