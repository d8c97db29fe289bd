// Binary dilation and erosion as team programs, so that any number of steps takes one launch.
#pragma once

#include "kernels/core/cooperative.h"
#include "kernels/image/mask_ops.h"

namespace gpuseg {

/// One step of dilation, to the 6 face neighbours and perhaps the 12 edge neighbours too; or, with `invert`,
/// the same step of erosion. Nothing beyond the grid counts.
struct DilationStep {
  SliceWords slices;
  View<const u32> in;
  u32 edges, invert;  // all bits or none
  View<u32> out;

  /// A word, and the words to its left and right.
  struct Along {
    u32 left, middle, right;

    GPUSEG_HD u32 dilated() const { return middle | middle << 1 | left >> 31 | middle >> 1 | right << 31; }
  };
  /// What a slice sets in one of its own words, and in the same word of the slices beside it.
  struct Reach {
    u32 own, beside;
  };

  /// `sides` is the union of the rows before and after `centre`.
  GPUSEG_HD Reach reach(Along centre, Along sides) const {
    const u32 faces = centre.dilated() | sides.middle;
    return {faces | (edges & sides.dilated()), centre.middle | (edges & faces)};
  }

  /// The CPU's way, which loads every neighbour and so runs on whole vectors.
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
/// morphology.cuh has a GPU's.
inline void take_step(CooperativeGrid& team, const DilationStep& step) {
  team.for_each(step.slices.grid(), step);
}
}  // namespace cpu

/// Dilates by `first` steps and then by `second`; a negative number erodes. `spare` is needed if there are
/// several.
struct Morphology {
  MaskView in;
  BitView<u32> out, spare;
  int first, second = 0;
  int phase = 0;  // 6- and 18-connected steps alternate; if this is odd, the latter come first

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& team) const {
    View<const u32> from = in.words;
    GPUSEG_NO_UNROLL
    for (int step = 0, steps = abs(first) + abs(second); step < steps; ++step) {
      const bool is_first = step < abs(first);
      const View<u32> to = (steps - step) % 2 == 1 ? out.words : spare.words;
      take_step(team, DilationStep{SliceWords::of(in), from,
                                   all_bits_if((phase + (is_first ? step : step - abs(first))) % 2 == 1),
                                   all_bits_if((is_first ? first : second) < 0), to});
      from = to;
    }
  }
};

/// Leaves in `out` the erosion if it keeps over a tenth of the voxels, and otherwise `in` itself, since a
/// smaller remainder no longer represents it.
template <class CooperativeGrid>
GPUSEG_COOPERATIVE void erode_unless_thin(CooperativeGrid& team, MaskView in, int radius, BitView<u32> out,
                                          BitView<u32> spare) {
  constexpr int kMaxShrinkage = 10;
  Morphology{in, out, spare, -radius}(team);
  if (radius == 0 || kMaxShrinkage * count_voxels(team, out) <= count_voxels(team, in))
    team.for_each(in.words.size, CropWords{in, {}, false, out});
}

}  // namespace gpuseg
