// This file run-length encodes labels along x, which is the form in which they are downloaded from a GPU.
#pragma once

#include "kernels/core/bytes.h"
#include "kernels/core/volume.h"

namespace gpuseg {

/// A Run is a stretch of voxels with one label, from x = `first` to `last` inclusive. The background has no
/// runs.
struct Run {
  u16 first, last;
  u16 label;

  GPUSEG_HD int end() const { return last + 1; }
  GPUSEG_HD int length() const { return end() - first; }
};

/// Calls `visit(run)` for the runs of a row, in order. On a GPU the row must be aligned to 16 bytes, and its
/// width must be a multiple of 32.
template <class Visit>
GPUSEG_HD void for_each_run(const u8* row, int width, const Visit& visit) {
  int first = 0;
  u8 label = 0;
  const auto change_at = [&](int x, u8 next) {
    if (label != 0) visit(Run{static_cast<u16>(first), static_cast<u16>(x - 1), label});
    first = x;
    label = next;
  };
  int x = 0;
  for (; x + kWordBits <= width; x += kWordBits) {
    for (u32 bits = changed_bytes(row + x, label); bits != 0; bits &= bits - 1)
      change_at(x + lowest_bit(bits), row[x + lowest_bit(bits)]);
  }
  for (; x < width; ++x) {
    if (row[x] != label) change_at(x, row[x]);
  }
  change_at(width, 0);
}

/// A RunList holds the runs of all the rows of a grid, in order of z, y and x.
struct RunList {
  /// Row i has the runs from index `offsets[i]` up to but not including `offsets[i + 1]`.
  std::vector<u32> offsets;
  std::vector<Run> runs;

  [[nodiscard]] std::span<const Run> row(i64 index) const {
    return {runs.data() + offsets[index], runs.data() + offsets[index + 1]};
  }
};

/// Encodes labels that are in the executor's memory, and returns their runs to the host. It counts each row's
/// runs, places the rows by a prefix sum, and writes the runs, which waits for a GPU twice.
/// cub::DeviceRunLengthEncode does not fit, because its runs would cross the ends of rows.
RunList list_runs(Executor& executor, View<const u8> labels);

struct CountRuns {
  View<const u8> labels;

  GPUSEG_HD u32 operator()(Int3 row) const {
    u32 count = 0;
    for_each_run(labels.row(row.y, row.z), labels.size.x, [&](Run /*run*/) { ++count; });
    return count;
  }
};

struct WriteRuns {
  View<const u8> labels;
  View<const u32> offsets;
  Run* runs;

  GPUSEG_HD void operator()(Int3 row) const {
    const u32* offset = &offsets[row];
    if (offset[0] == offset[1]) return;
    Run* next = runs + offset[0];
    for_each_run(labels.row(row.y, row.z), labels.size.x, [&](Run run) { *next++ = run; });
  }
};

}  // namespace gpuseg
