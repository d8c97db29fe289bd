// Looks for signs, in the U-Net's result and on the overview, that a person should check a scan's labels.
#pragma once

#include "host/tooth/plan.h"

namespace gpuseg::tooth {

/// Returns a warning for each failed check, which says what to look at. Throws InputError if the U-Net
/// recognised too little for there to be a tooth. Waits for the GPU.
std::vector<std::string> check_quality(const Recognition& found, const Plan& plan, const DeviceScan& scan);

}  // namespace gpuseg::tooth
