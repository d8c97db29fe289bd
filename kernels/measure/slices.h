// These functors compare a label map's slices, to find seams, and bin them, to find its separate teeth.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/run_view.h"

namespace gpuseg {

/// Counts the voxels whose label differs from that in the slice before, for each slice along each axis. It
/// runs over the rows of the box, and one more along y and z.
struct CountChanges {
  RunView labels;
  int slices_per_table;
  /// A table is a slice of this. Its row 2 × axis counts changes at the surface, and the next those inside.
  View<u32> tables;

  GPUSEG_HD void operator()(Int3 row) const {
    const Int3 p = labels.box.low + row;
    const int table = row.z / slices_per_table;
    const RunRow here = labels.row(p.y, p.z);
    for_each_change(here, [&](int x, int before, int after) {
      accumulate(tables[{x - p.x, int{before != 0 && after != 0}, table}], 1U);
    });
    GPUSEG_UNROLL
    for (int axis = 1; axis < 3; ++axis) {
      const auto [at_surface, inside] =
          compare_rows(labels.row(p.y - int{axis == 1}, p.z - int{axis == 2}), here);
      accumulate(tables[{row[axis], 2 * axis, table}], at_surface);
      accumulate(tables[{row[axis], 2 * axis + 1, table}], inside);
    }
  }
};

/// Counts, for each slice along z, the voxels that differ in a slice further on. The position (i, j, k) is
/// the row j × `step` of the slice k, and the shift (`first_shift` + i) × `step`.
struct CountShiftedDifferences {
  RunView labels;
  int step, first_shift;
  View<u32> counts;  // A row has a count for each slice, and there is a row for each shift.

  GPUSEG_HD void operator()(Int3 p) const {
    const int y = labels.box.low.y + p.y * step;
    const int z = labels.box.low.z + p.z;
    const auto [at_surface, inside] =
        compare_rows(labels.row(y, z), labels.row(y, z + (first_shift + p.x) * step));
    accumulate(counts[{p.z, p.x, 0}], at_surface + inside);
  }
};

/// Sets each block of `bin` voxels that holds a label to 1. The first block begins at `first_voxel`.
struct MarkLabelledBlocks {
  RunView labels;
  Int3 first_voxel, bin;
  View<u8> blocks;

  GPUSEG_HD void operator()(Int3 row) const {
    const Int3 p = labels.box.low + row;
    const RunRow runs = labels.row(p.y, p.z);
    if (runs.empty()) return;
    u8* const marks = &blocks[{0, (p.y - first_voxel.y) / bin.y, (p.z - first_voxel.z) / bin.z}];
    for (const Run* run = runs.first; run != runs.past; ++run) {
      const int first = (run->first - first_voxel.x) / bin.x;
      while (run + 1 != runs.past && run[1].first == run->end()) ++run;
      for (int x = first, last = (run->last - first_voxel.x) / bin.x; x <= last; ++x) marks[x] = 1;
    }
  }
};

}  // namespace gpuseg
