// Measures each root and canal of a tooth. docs/canals.md defines the measures.
#pragma once

#include "host/measure/walls.h"

namespace gpuseg {

std::vector<Root> measure_roots(const LabelRuns& tooth, const ToothShape& shape,
                                const std::vector<Wall>& walls, Executor& threads);

}  // namespace gpuseg
