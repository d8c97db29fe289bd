// Puts a label map that an editor has saved back on its scan's grid. Editors crop a map, reorder its axes,
// drop its unit, or give it the header of whatever else they have open, so its header is only a hint.
#pragma once

#include "host/labels/label_sample.h"

namespace gpuseg {

/// This is what must be known of a scan to place its corrected labels.
struct ScanGrid {
  Geometry geometry;
  bool tiff_is_reversed = false;  // Fiji's stack has its slices in the opposite order to the scan's.
  LabelSample sample;
};

/// Returns a reader of the map's labels that has the scan's geometry. They are placed by their header or,
/// if their size is the scan's, voxel for voxel, whichever agrees better with the sample. A stack from Fiji
/// has no place in its header. The reader has a note if there is no sample to confirm a choice. Throws
/// InputError if the labels do not lie within the scan either way.
std::unique_ptr<ScanReader> on_scan_grid(std::unique_ptr<ScanReader> map, bool is_from_fiji,
                                         const ScanGrid& scan, Executor& threads);

}  // namespace gpuseg
