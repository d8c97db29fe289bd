// Checks whether measurements fit what is known of anatomy.
#pragma once

#include "gpuseg/results.h"

namespace gpuseg {

/// Returns a message for each tooth whose measures are implausible, which says what to look at.
std::vector<std::string> implausible_tooth_measures(const Measurements& measurements);
/// Returns a message for each measure that is implausible for a whole human brain.
std::vector<std::string> implausible_brain_measures(const Measurements& measurements);

inline const char* status_of(const Record& record) { return record.needs_check ? "check" : "ok"; }

}  // namespace gpuseg
