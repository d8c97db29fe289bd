// A domain is the set of positions that a loop runs over. There are three kinds:
//
//   An Int3 covers every position of a grid, and the loop calls op(p).
//   A MaskView covers the voxels of a mask, and the loop calls op(p).
//   MaskWords covers all the voxels of a mask's words that are not 0, and the loop calls op(p, is_in_mask).
//
// MaskWords suits a cheap functor, because the CPU can then run the functor on whole vectors.
//
// The functor of a for_each or of a program's histogram may instead have a member `row(y, z)`, which does the
// work that a row's voxels share and returns the functor for those voxels.
#pragma once

#include "kernels/core/view.h"

namespace gpuseg {

struct MaskWords {
  MaskView mask;
};

GPUSEG_HD Int3 grid_of(Int3 grid) { return grid; }
GPUSEG_HD Int3 grid_of(MaskView mask) { return mask.size; }
GPUSEG_HD Int3 grid_of(MaskWords words) { return words.mask.size; }

GPUSEG_HD bool is_empty(Int3 grid) { return min(grid.x, min(grid.y, grid.z)) <= 0; }

template <class Op>
GPUSEG_HD decltype(auto) in_row(const Op& op, int y, int z) {
  if constexpr (requires { op.row(y, z); }) {
    return op.row(y, z);
  } else {
    return op;
  }
}

/// A MaskSet holds masks of one size that a selection fills together, each from one bit of the functor's
/// result.
template <int kCount>
struct MaskSet {
  BitView<u32> of[kCount];
};

}  // namespace gpuseg
