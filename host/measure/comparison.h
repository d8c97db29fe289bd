// How well one label map agrees with another.
#pragma once

#include "gpuseg/results.h"
#include "host/io/scan_reader.h"
#include "kernels/core/executor.h"

namespace gpuseg {

/// The maps go through the executor a slab at a time, and only their surfaces are kept; the host's threads
/// find the distances between those. A truth on another grid is placed on the labels' grid first, and then
/// any `spacing_mm` replaces the voxel size. The size of the slabs changes no result.
Comparison compare_labels(const ScanSource& labels, const ScanSource& truth,
                          const std::optional<Spacing>& spacing_mm, Executor& executor,
                          i64 slab_voxels = 1 << 23);

}  // namespace gpuseg
