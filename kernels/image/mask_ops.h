// Functors behind mask.h. Most run over the 32-bit words of a mask.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/mask.h"

namespace gpuseg {

struct ByteAtLeast {
  View<const u8> bytes;
  int threshold;

  GPUSEG_HD bool operator()(Int3 p) const { return bytes[p] >= threshold; }
};

/// Rows are only a few words long, so the commonest operations run over a grid that has a whole slice in each
/// row.
struct SliceWords {
  Int3 words;
  float rows_per_word;
  u32 last_valid;

  static SliceWords of(MaskView mask) {
    return {mask.words.size, 1 / static_cast<float>(mask.words.size.x),
            mask.valid_bits(mask.words.size.x - 1)};
  }
  [[nodiscard]] Int3 grid() const { return {words.x * words.y, 1, words.z}; }
  /// The division is exact in floats for the 2²² words that a slice can have, and vectorises.
  GPUSEG_HD Int3 word_at(Int3 p) const {
    const auto y = static_cast<int>((static_cast<float>(p.x) + 0.5F) * rows_per_word);
    return {p.x - y * words.x, y, p.z};
  }
  GPUSEG_HD u32 valid_bits(Int3 w) const { return w.x == words.x - 1 ? last_valid : ~0U; }
};

GPUSEG_HD u32 all_bits_if(bool condition) { return 0U - static_cast<u32>(condition); }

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

  GPUSEG_HD static u32 bits_below(int count) {
    return static_cast<u32>((u64{1} << clamp(count, 0, kWordBits)) - 1);
  }
  GPUSEG_HD void operator()(Int3 w) const {
    const int x = w.x * kWordBits;
    const u32 span = bits_below(box.high.x - x) & ~bits_below(box.low.x - x) & out.valid_bits(w.x);
    out.words[w] = box.contains({box.low.x, w.y, w.z}) ? span : 0;
  }
};

struct CropWords {
  MaskView in;
  Int3 origin;
  BitView<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    out.words[w] = in.bits_from(origin + Int3{w.x * kWordBits, w.y, w.z}) & out.valid_bits(w.x);
  }
};

/// One step of dilation, to the 6 face neighbours and perhaps the 12 edge neighbours too; or, with `invert`,
/// the same step of erosion. Nothing beyond the grid counts.
struct DilateWords {
  SliceWords slices;
  View<const u32> in;
  u32 edges, invert;  // all bits or none
  View<u32> out;

  GPUSEG_HD void operator()(Int3 at) const {
    const Int3 w = slices.word_at(at);
    const u32 has_row_before = all_bits_if(w.y > 0);
    const u32 has_row_after = all_bits_if(w.y + 1 < in.size.y);
    const auto word = [&](int step, int dz) {
      const bool in_slice = static_cast<u32>(at.x + step) < static_cast<u32>(in.size.x * in.size.y);
      return load_speculatively(in.row(0, at.z + dz) + step + at.x, in_slice) ^ invert;
    };
    const auto above_below = [&](int step) { return word(step, -1) | word(step, 1); };
    const auto before_after = [&](const auto& get) {
      return (get(-in.size.x) & has_row_before) | (get(in.size.x) & has_row_after);
    };
    const auto faces = [&](int dx) {
      return above_below(dx) | before_after([&](int step) { return word(step + dx, 0); });
    };
    const auto spreading = [&](int dx) {
      return word(dx, 0) | (edges & faces(dx));
    };  // what also steps along x
    const u32 middle = spreading(0) & slices.valid_bits(w);
    const u32 left = spreading(-1) & all_bits_if(w.x > 0);
    const u32 right = spreading(1) & all_bits_if(w.x + 1 < in.size.x);
    const u32 grown = middle | middle << 1 | middle >> 1 | left >> 31 | right << 31 | faces(0) |
                      (edges & before_after(above_below));
    out.row(0, at.z)[at.x] = (grown ^ invert) & slices.valid_bits(w);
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
