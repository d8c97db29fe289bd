// A grid as a range of indices, which is what Thrust's and CUB's algorithms run over.
#pragma once

#include <bit>

#include "kernels/core/grid.h"

namespace gpuseg {

/// Divides numbers below 2³¹ by a multiplication and a shift (Granlund and Montgomery's method). A GPU has no
/// instruction for integer division.
class Divisor {
 public:
  explicit Divisor(int divisor)
      : shift_(31 + static_cast<int>(std::bit_width(static_cast<u32>(divisor - 1)))),
        multiplier_(static_cast<u32>(ceil_div<u64>(u64{1} << shift_, divisor))) {}

  GPUSEG_HD int quotient(int dividend) const {
    return static_cast<int>(u64{static_cast<u32>(dividend)} * multiplier_ >> shift_);
  }

 private:
  int shift_;
  u32 multiplier_;
};

/// Calls `op` with the position of an index, counted from the start of slice `first_slice`.
template <class Op>
struct AtIndex {
  Op op;
  int width, height, first_slice;
  Divisor by_width, by_height;

  GPUSEG_HD auto operator()(int index) const {
    const int row = by_width.quotient(index);
    const int slice = by_height.quotient(row);
    return op(Int3{index - row * width, row - slice * height, first_slice + slice});
  }
};

/// Calls `visit(at_index, count)` for runs of whole slices with at most `max_count` positions, or one slice,
/// so that indices fit in an int. The grid must not be empty.
template <class Op, class Visit>
void for_index_ranges(Int3 grid, const Op& op, const Visit& visit, int max_count = 1 << 30) {
  const auto slices = static_cast<int>(max<i64>(max_count / slice_area(grid), 1));
  for (int z = 0; z < grid.z; z += slices) {
    visit(AtIndex<Op>{op, grid.x, grid.y, z, Divisor(grid.x), Divisor(grid.y)},
          static_cast<int>(min(slices, grid.z - z) * slice_area(grid)));
  }
}

}  // namespace gpuseg
