// Tells the teeth of a label map apart.
#pragma once

#include <optional>

#include "host/labels/device_runs.h"

namespace gpuseg {

/// Returns the labels of each tooth, largest first, or nothing if all the labels are of one tooth. Teeth that
/// touch are parted at their contact. Waits for the GPU.
std::optional<std::vector<LabelRuns>> divide_among_teeth(const DeviceRuns& runs, Float3 voxel_shape);
/// Returns the labels of each tooth, even if there is only one.
std::vector<LabelRuns> separate_teeth(LabelRuns labels, Float3 voxel_shape, Executor& executor);

}  // namespace gpuseg
