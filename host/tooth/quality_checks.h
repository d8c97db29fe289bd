// Signs, in the network's view and on the overview, that a scan's labels should be looked at.
#pragma once

#include "host/tooth/plan.h"

namespace gpuseg::tooth {

/// Each reason says what to look at. Throws InputError if the network recognised too little for there to be a
/// tooth. Waits for the GPU.
std::vector<std::string> check_quality(const Recognition& found, const Plan& plan, const DeviceScan& scan);

}  // namespace gpuseg::tooth
