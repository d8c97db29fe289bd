// Measures how well one label map agrees with another.
#pragma once

#include "gpuseg/results.h"
#include "host/io/scan_reader.h"
#include "kernels/core/executor.h"

namespace gpuseg {

/// Compares labels with a truth. A truth on another grid is first resampled onto the labels' grid.
/// `spacing_mm` replaces the voxel size after that.
Comparison compare_labels(const ScanSource& labels, const ScanSource& truth,
                          const std::optional<Spacing>& spacing_mm, Executor& threads);

}  // namespace gpuseg
