// Writes and reads a scan's grid and the sample of its labels, as the fields `grid` and `sample` of an
// object.
#pragma once

#include "host/io/json.h"
#include "host/labels/scan_grid.h"

namespace gpuseg {

/// A grid without a sample was only guessed, and is left out.
Json json_of(const ScanGrid& scan);
/// Reads a grid. It has no voxels if the fields are missing or damaged.
ScanGrid scan_grid_from(const Json& json);

}  // namespace gpuseg
