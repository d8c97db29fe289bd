// These functors implement mask.h. Most of them run over the 32-bit words of a mask instead of its voxels.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/mask.h"

namespace gpuseg {

struct ByteBetween {
  View<const u8> bytes;
  u8 low, span;

  GPUSEG_HD bool operator()(Int3 p) const { return static_cast<u8>(bytes[p] - low) <= span; }
};

/// SliceWords treats all the words of a mask's slice as one long row. The commonest operations run over such
/// rows, because a real row is only a few words long and would not fill a vector.
struct SliceWords {
  Int3 words;
  float rows_per_word;
  u32 last_valid;

  GPUSEG_HD static SliceWords of(MaskView mask) {
    return {mask.words.size, 1 / static_cast<float>(mask.words.size.x),
            mask.valid_bits(mask.words.size.x - 1)};
  }
  GPUSEG_HD Int3 grid() const { return {words.x * words.y, 1, words.z}; }
  /// Returns a word's position in the mask from its position in the long rows. The division is done in
  /// floats, which vectorises and is exact for the 2²² words that a slice can have.
  GPUSEG_HD Int3 word_at(Int3 p) const {
    const auto y = static_cast<int>((static_cast<float>(p.x) + 0.5F) * rows_per_word);
    return {p.x - y * words.x, y, p.z};
  }
  GPUSEG_HD u32 valid_bits(Int3 w) const { return w.x == words.x - 1 ? last_valid : ~0U; }
};

/// This functor applies any Boolean function to two masks. Bit 2a + b of `truth_table` is the function's
/// value for the inputs a and b.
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
  bool repeats;  // If this is set, positions beyond the grid repeat the nearest voxel.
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

/// Returns the box, in voxels, around the set bits of the word at `w`.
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

/// This functor counts a mask's voxels. It runs over the grid of SliceWords.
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
GPUSEG_COOPERATIVE i64 count_voxels(CooperativeGrid& threads, MaskView mask) {
  return threads.reduce(SliceWords::of(mask).grid(), CountBits{mask.words}).voxels;
}

/// This functor runs over the rows of a mask, and widens each slice's box to hold the row's voxels.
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
