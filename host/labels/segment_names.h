// Reads a 3D Slicer segmentation or an Amira label field by the names of its segments or materials, since
// those programs number them at will.
#pragma once

#include "gpuseg/results.h"
#include "host/io/scan_reader.h"

namespace gpuseg {

/// Returns the anatomy whose tissues the segments are named after, or null if none is.
std::optional<Anatomy> anatomy_of(const std::vector<Segment>& segments);

/// Returns a reader whose values are the labels of the tissues that the segments are named after. A model's
/// `own` tissues come first. If no segment has such a name, the values stay, with a note. If only some have,
/// reading a voxel of another throws InputError.
std::unique_ptr<ScanReader> by_segment_names(std::unique_ptr<ScanReader> reader,
                                             const std::vector<TissueVolume>& own);

}  // namespace gpuseg
