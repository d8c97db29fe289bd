// Binary dilation and erosion are cooperative programs, because each step needs all of the step before and
// takes about as long as a launch. Any number of steps then takes one launch.
#pragma once

#include "kernels/core/cooperative.h"
#include "kernels/image/mask_ops.h"

namespace gpuseg {

/// A DilationStep grows a mask to its 6 face neighbours, and with `edges` also to its 12 edge neighbours.
/// With `invert` it erodes instead. Positions beyond the grid have no effect.
struct DilationStep {
  SliceWords slices;
  View<const u32> in;
  u32 edges, invert;  // `edges` and `invert` are each on with all their bits set, and off with none.
  View<u32> out;

  /// Along holds a word of a mask together with its two neighbours along x.
  struct Along {
    u32 left, middle, right;

    GPUSEG_HD u32 dilated() const { return middle | middle << 1 | left >> 31 | middle >> 1 | right << 31; }
  };
  /// Reach holds the bits that a slice sets in one of its own words, and in that word of the two adjacent
  /// slices.
  struct Reach {
    u32 own, beside;
  };

  /// Returns what one word's neighbourhood in a slice sets. `sides` is the union of the rows before and after
  /// `centre`.
  GPUSEG_HD Reach reach(Along centre, Along sides) const {
    const u32 faces = centre.dilated() | sides.middle;
    return {faces | (edges & sides.dilated()), centre.middle | (edges & faces)};
  }

  /// Computes one word on the CPU. It loads every neighbour afresh, so that the loop vectorises.
  void operator()(Int3 at) const {
    const Int3 w = slices.word_at(at);
    const auto reach_from = [&](int dz) {
      const auto along = [&](int step, u32 present) {
        const auto word = [&](int dx) {
          return ((in.row(0, at.z + dz) + step + dx)[at.x] ^ invert) & present;
        };
        return Along{word(-1) & all_bits_if(w.x > 0), word(0) & slices.valid_bits(w),
                     word(1) & all_bits_if(w.x + 1 < in.size.x)};
      };
      const Along before = along(-in.size.x, all_bits_if(w.y > 0));
      const Along after = along(in.size.x, all_bits_if(w.y + 1 < in.size.y));
      return reach(along(0, ~0U),
                   {before.left | after.left, before.middle | after.middle, before.right | after.right});
    };
    const u32 grown = reach_from(-1).beside | reach_from(0).own | reach_from(1).beside;
    out.row(0, at.z)[at.x] = (grown ^ invert) & slices.valid_bits(w);
  }
};

namespace cpu {
/// Takes one step of dilation on the CPU. The GPU's version is in morphology.cuh.
inline void take_step(CooperativeGrid& threads, const DilationStep& step) {
  threads.for_each(step.slices.grid(), step);
}
}  // namespace cpu

/// This program dilates by `first` steps and then by `second` steps, where a negative number erodes. It needs
/// the mask `spare` if there is more than one step in all.
struct Morphology {
  MaskView in;
  BitView<u32> out, spare;
  int first, second = 0;
  int phase = 0;  // 6- and 18-connected steps alternate, and an odd phase starts with an 18-connected step.

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& threads) const {
    View<const u32> from = in.words;
    GPUSEG_NO_UNROLL
    for (int step = 0, steps = abs(first) + abs(second); step < steps; ++step) {
      const bool is_first = step < abs(first);
      const View<u32> to = (steps - step) % 2 == 1 ? out.words : spare.words;
      take_step(threads, DilationStep{SliceWords::of(in), from,
                                      all_bits_if((phase + (is_first ? step : step - abs(first))) % 2 == 1),
                                      all_bits_if((is_first ? first : second) < 0), to});
      from = to;
    }
  }
};

/// Stores the erosion of `in` in `out` if it keeps over a tenth of the voxels. Otherwise it stores `in`
/// itself, since a smaller remainder would no longer represent the mask.
template <class CooperativeGrid>
GPUSEG_COOPERATIVE void erode_unless_thin(CooperativeGrid& threads, MaskView in, int radius, BitView<u32> out,
                                          BitView<u32> spare) {
  constexpr int kMaxShrinkage = 10;
  Morphology{in, out, spare, -radius}(threads);
  if (radius == 0 || kMaxShrinkage * count_voxels(threads, out) <= count_voxels(threads, in))
    threads.for_each(in.words.size, CropWords{in, {}, false, out});
}

}  // namespace gpuseg
