// This file divides by a number that is fixed at run time, since a GPU has no instruction for integer
// division.
#pragma once

#include "kernels/core/position.h"

namespace gpuseg {

/// A Divisor divides numbers below 2³¹ by a multiplication and a shift (Granlund and Montgomery's method).
class Divisor {
 public:
  GPUSEG_HD explicit Divisor(int divisor)
      : shift_(31 + (divisor > 1 ? highest_bit(divisor - 1) + 1 : 0)),
        multiplier_(static_cast<u32>(ceil_div<u64>(u64{1} << shift_, divisor))) {}

  GPUSEG_HD int quotient(int dividend) const {
    return static_cast<int>(u64{static_cast<u32>(dividend)} * multiplier_ >> shift_);
  }

 private:
  int shift_;
  u32 multiplier_;
};

/// A GridIndex converts a linear index to a position in a grid. The grid must not be empty, and must have
/// fewer than 2³¹ positions.
struct GridIndex {
  Int3 size;
  Divisor by_width, by_height;

  GPUSEG_HD explicit GridIndex(Int3 grid) : size(grid), by_width(grid.x), by_height(grid.y) {}

  GPUSEG_HD Int3 operator()(int index) const {
    const int row = by_width.quotient(index);
    const int slice = by_height.quotient(row);
    return {index - row * size.x, row - slice * size.y, slice};
  }
};

}  // namespace gpuseg
