// Measures the distances from one label map's surface voxels to the nearest of another's.
#pragma once

#include "host/labels/label_runs.h"
#include "kernels/core/grid.h"

namespace gpuseg {

/// Returns for each label the distance in mm from each of its voxels in `from` to its nearest voxel in `to`.
/// A label that `to` lacks has an empty list. Both maps hold only surface voxels, and lie on `grid`.
std::vector<std::vector<float>> surface_distances(const LabelRuns& from, const LabelRuns& to,
                                                  const Grid& grid, Executor& threads);

}  // namespace gpuseg
