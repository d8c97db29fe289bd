// Chooses where the pulse-coupled neural network (PCNN) runs. It has one rectangular sheet of neurons around
// each canal in each slice.
#pragma once

#include "host/tooth/plan.h"

namespace gpuseg::tooth {

/// Returns the sheets in slices [begin, end), in the scan's voxels. They do not overlap, and reach `margin`
/// voxels beyond what may be pulp.
std::vector<Box> sheets_around_pulp(const Plan& plan, int begin, int end, int margin);

/// Returns a mask of `size` in which every word that a sheet touches is set.
Mask words_of_sheets(Executor& executor, Int3 size, std::span<const Box> sheets);

}  // namespace gpuseg::tooth
