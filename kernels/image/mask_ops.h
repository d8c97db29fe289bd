// Functors behind mask.h. Most run over the 32-bit words of a mask.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/mask.h"

namespace gpuseg {

struct ByteBetween {
  View<const u8> bytes;
  u8 low, span;

  GPUSEG_HD bool operator()(Int3 p) const { return static_cast<u8>(bytes[p] - low) <= span; }
};

/// Rows are only a few words long, so the commonest operations run over a grid that has a whole slice in each
/// row.
struct SliceWords {
  Int3 words;
  float rows_per_word;
  u32 last_valid;

  GPUSEG_HD static SliceWords of(MaskView mask) {
    return {mask.words.size, 1 / static_cast<float>(mask.words.size.x),
            mask.valid_bits(mask.words.size.x - 1)};
  }
  GPUSEG_HD Int3 grid() const { return {words.x * words.y, 1, words.z}; }
  /// The division is exact in floats for the 2²² words that a slice can have, and vectorises.
  GPUSEG_HD Int3 word_at(Int3 p) const {
    const auto y = static_cast<int>((static_cast<float>(p.x) + 0.5F) * rows_per_word);
    return {p.x - y * words.x, y, p.z};
  }
  GPUSEG_HD u32 valid_bits(Int3 w) const { return w.x == words.x - 1 ? last_valid : ~0U; }
};

/// Any Boolean function of two masks. Bit 2a + b of `truth_table` is its value for the inputs a and b.
struct CombineWords {
  SliceWords slices;
  View<const u32> a, b;
  u32 truth_table;
  View<u32> out;

  GPUSEG_HD u32 when(int inputs) const { return all_bits_if((truth_table >> inputs & 1) != 0); }
  GPUSEG_HD void operator()(Int3 at) const {
    const u32 p = a.row(0, at.z)[at.x];
    const u32 q = b.row(0, at.z)[at.x];
    out.row(0, at.z)[at.x] =
        ((~p & ~q & when(0)) | (~p & q & when(1)) | (p & ~q & when(2)) | (p & q & when(3))) &
        slices.valid_bits(slices.word_at(at));
  }
};

struct FillBox {
  Box box;
  BitView<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    const int x = w.x * kWordBits;
    const u32 span = bits_below(box.high.x - x) & ~bits_below(box.low.x - x) & out.valid_bits(w.x);
    out.words[w] = box.contains({box.low.x, w.y, w.z}) ? span : 0;
  }
};

struct CropWords {
  MaskView in;
  Int3 origin;
  bool repeats;  // beyond the grid the nearest voxel does
  BitView<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    Int3 first = origin + Int3{w.x * kWordBits, w.y, w.z};
    u32 beyond = 0;
    if (repeats) {
      const Int3 row = clamp_into({0, first.y, first.z}, in.size);
      first = row + Int3{first.x, 0, 0};
      beyond = (all_bits_if(in[row]) & bits_below(-first.x)) |
               (all_bits_if(in[row + Int3{in.size.x - 1, 0, 0}]) & ~bits_below(in.size.x - first.x));
    }
    out.words[w] = (in.bits_from(first) | beyond) & out.valid_bits(w.x);
  }
};

/// The box around the set bits of word `w`.
GPUSEG_HD Box box_of_bits(Int3 w, u32 bits) {
  const int x = w.x * kWordBits;
  return {{x + lowest_bit(bits), w.y, w.z}, {x + highest_bit(bits) + 1, w.y + 1, w.z + 1}};
}

struct MeasureWords {
  using Result = MaskMeasures;
  MaskView in;

  GPUSEG_HD void operator()(Int3 w, Result& result) const {
    const u32 word = in.words[w];
    if (word != 0) result.merge({count_bits(word), box_of_bits(w, word)});
  }
};

/// Counts a mask's voxels. Runs over a SliceWords grid.
struct CountBits {
  struct Result {
    i64 voxels = 0;

    GPUSEG_HD void merge(const Result& other) { voxels += other.voxels; }
  };
  View<const u32> words;

  GPUSEG_HD void operator()(Int3 at, Result& result) const {
    result.voxels += count_bits(words.row(0, at.z)[at.x]);
  }
};

template <class CooperativeGrid>
GPUSEG_COOPERATIVE i64 count_voxels(CooperativeGrid& team, MaskView mask) {
  return team.reduce(SliceWords::of(mask).grid(), CountBits{mask.words}).voxels;
}

/// Widens each slice's box around its voxels. Runs over the rows.
struct BoundSlices {
  MaskView in;
  View<Box> boxes;

  GPUSEG_HD void operator()(Int3 row) const {
    Box own;
    for (Int3 w = row; w.x < in.words.size.x; ++w.x) {
      if (in.words[w] != 0) own.merge(box_of_bits(w, in.words[w]));
    }
    for (int axis = 0; axis < 3 && !own.empty(); ++axis) {
      atomic_min(boxes[row.z].low[axis], own.low[axis]);
      atomic_max(boxes[row.z].high[axis], own.high[axis]);
    }
  }
};

}  // namespace gpuseg
