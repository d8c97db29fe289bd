// Finds the seam at which the parts of a long scan were joined wrongly.
#pragma once

#include <optional>
#include <string>

#include "host/labels/device_runs.h"

namespace gpuseg {

/// Returns a warning if the teeth's labels repeat some slices, or jump from one slice to the next both at the
/// surface and inside. Waits for the GPU.
std::optional<std::string> doubt_about_seams(const DeviceRuns& runs);

}  // namespace gpuseg
