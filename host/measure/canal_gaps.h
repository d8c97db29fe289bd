// Bridges the stretches in which a canal is too fine for the scan.
#pragma once

#include "host/measure/section_graph.h"

namespace gpuseg {

void bridge_gaps(SectionGraph& graph, const LabelRuns& tooth, const ToothFrame& frame);

}  // namespace gpuseg
