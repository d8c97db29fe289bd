// Whether measurements fit what is known of anatomy.
#pragma once

#include "gpuseg/results.h"

namespace gpuseg {

/// A reason for each way in which the teeth are implausible. Each says what to look at.
std::vector<std::string> implausible_tooth_measures(const Measurements& measurements);
/// The same for a whole human brain, labelled as CSF, grey and white matter.
std::vector<std::string> implausible_brain_measures(const Measurements& measurements);

inline const char* status_of(const Record& record) { return record.needs_check ? "check" : "ok"; }

}  // namespace gpuseg
