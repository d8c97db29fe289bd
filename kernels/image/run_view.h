// This file reads labels that are stored as runs: single voxels, the differences between rows, and faces.
#pragma once

#include "kernels/image/runs.h"

namespace gpuseg {

/// A RunRow holds the runs of one row, in order of x. A GPU's code cannot use std::span.
struct RunRow {
  const Run *first = nullptr, *past = nullptr;

  GPUSEG_HD const Run* begin() const { return first; }
  GPUSEG_HD const Run* end() const { return past; }
  GPUSEG_HD bool empty() const { return first == past; }

  /// Returns the label at `x`, by a binary search for the last run that begins at or before it.
  GPUSEG_HD u8 at(int x) const {
    if (empty()) return 0;
    const Run* run = first;
    for (auto count = static_cast<u32>(past - first); count > 1; count -= count / 2)
      run += run[count / 2].first <= x ? count / 2 : 0;
    return static_cast<u8>(run->first <= x && x <= run->last ? run->label : 0);
  }
};

/// A RunCursor walks along a row, from one change of label to the next.
struct RunCursor {
  RunRow remaining;

  struct Stretch {
    int label, end;
  };
  /// Returns the label at `x`, and the first x past that stretch of the label.
  GPUSEG_HD Stretch at(int x) {
    while (!remaining.empty() && remaining.first->last < x) ++remaining.first;
    if (remaining.empty()) return {0, INT_MAX};
    const Run& run = *remaining.first;
    return run.first <= x ? Stretch{run.label, run.end()} : Stretch{0, run.first};
  }
};

/// Calls `visit(x, length, label, other_label)` for each stretch in which two rows differ.
template <class Visit>
GPUSEG_HD void for_each_difference(RunRow one, RunRow other, const Visit& visit) {
  RunCursor a{one};
  RunCursor b{other};
  for (int x = 0; x < INT_MAX;) {
    const auto [label_a, end_a] = a.at(x);
    const auto [label_b, end_b] = b.at(x);
    const int end = min(end_a, end_b);
    if (label_a != label_b) visit(x, end - x, label_a, label_b);
    x = end;
  }
}

/// The numbers of voxels in which two rows differ: where only one has a label, and where both have.
struct RowDifferences {
  u32 at_surface, inside;
};

/// Counts what `for_each_difference` visits. It follows from the runs' overlaps, with few branches.
GPUSEG_HD RowDifferences compare_rows(RunRow one, RunRow other) {
  int lengths = 0, shared = 0, unequal = 0;
  for (const Run& run : one) lengths += run.length();
  for (const Run& run : other) lengths += run.length();
  while (!one.empty() && !other.empty()) {
    const Run a = *one.first, b = *other.first;
    const int overlap = max(min(a.end(), b.end()) - max<int>(a.first, b.first), 0);
    shared += overlap;
    unequal += overlap * int{a.label != b.label};
    one.first += int{a.last <= b.last};
    other.first += int{b.last <= a.last};
  }
  return {static_cast<u32>(lengths - 2 * shared), static_cast<u32>(unequal)};
}

/// Calls `visit(x, before, after)` for each change of label along a row, between x − 1 and x.
template <class Visit>
GPUSEG_HD void for_each_change(RunRow row, const Visit& visit) {
  for (const Run* run = row.first; run != row.past; ++run) {
    if (run == row.first || run[-1].end() != run->first) visit(run->first, 0, run->label);
    const bool touches = run + 1 != row.past && run[1].first == run->end();
    visit(run->end(), run->label, touches ? run[1].label : 0);
  }
}

/// Calls `visit(axis, p, length, before, after)` for each run of faces between different labels. The faces
/// lie between the `length` voxels along x from `p`, which is in the row (y, z), and their neighbours one
/// step back along `axis`. So the rows just past the labels' box have faces too.
template <class Rows, class Visit>
GPUSEG_HD void for_each_face_of_row(const Rows& rows, int y, int z, const Visit& visit) {
  const RunRow here = rows.row(y, z);
  for_each_change(here, [&](int x, int before, int after) { visit(0, Int3{x, y, z}, 1, before, after); });
  GPUSEG_NO_UNROLL
  for (int axis = 1; axis < 3; ++axis) {
    for_each_difference(axis == 1 ? rows.row(y - 1, z) : rows.row(y, z - 1), here,
                        [&](int x, int length, int before, int after) {
                          visit(axis, Int3{x, y, z}, length, before, after);
                        });
  }
}

/// A RunView reads the runs of the rows of a box, which lie in an executor's memory as in a RunList.
struct RunView {
  Box box;
  const u32* offsets;
  const Run* runs;

  /// Returns the runs of a row, or no runs if the row lies outside the box.
  GPUSEG_HD RunRow row(int y, int z) const {
    if (y < box.low.y || y >= box.high.y || z < box.low.z || z >= box.high.z) return {};
    const u32* offset = offsets + i64{z - box.low.z} * (box.high.y - box.low.y) + (y - box.low.y);
    return {runs + offset[0], runs + offset[1]};
  }
  GPUSEG_HD u8 operator[](Int3 p) const { return row(p.y, p.z).at(p.x); }

  /// Returns the domain of a loop that has one position for each row of the box.
  GPUSEG_HD Int3 rows() const { return {1, box.size().y, box.size().z}; }
  /// Calls `visit(run, y, z)` for the runs of the row at one position of that domain.
  template <class Visit>
  GPUSEG_HD void for_each_run_of(Int3 position, const Visit& visit) const {
    const Int3 p = box.low + position;
    for (const Run& run : row(p.y, p.z)) visit(run, p.y, p.z);
  }
};

}  // namespace gpuseg
