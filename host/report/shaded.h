// Renders teeth by surface splatting, upright and side by side, with the pulp showing through.
#pragma once

#include <string>

#include "host/measure/tooth_measures.h"

namespace gpuseg::report {

/// Draws the teeth, and returns the bytes of a PNG file.
std::string render_teeth(const std::vector<ToothShape>& teeth);

}  // namespace gpuseg::report
