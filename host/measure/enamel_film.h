// Finds the film of false enamel that interpolation leaves on a tooth's labels. Between the outside, which is
// 0, and dentine, which is 2, it makes the value 1.
#pragma once

#include <optional>
#include <string>

#include "host/labels/label_runs.h"

namespace gpuseg {

/// Returns a warning if a thin film of enamel covers much of the teeth's surface.
std::optional<std::string> doubt_about_enamel_film(const LabelRuns& labels);

}  // namespace gpuseg
