// A view points into an executor's memory without owning it. That memory may be a GPU's, so only functors and
// kernels may dereference a view.
#pragma once

#include <concepts>

#include "kernels/core/position.h"

namespace gpuseg {

template <class T>
struct View {
  T* data = nullptr;
  Int3 size;

  GPUSEG_HD T& operator[](i64 index) const { return data[index]; }
  GPUSEG_HD T& operator[](Int3 p) const { return data[offset_of(p, size)]; }
  /// Returns the voxel at `p`, or the nearest voxel on the grid if `p` lies beyond it.
  GPUSEG_HD T& clamped(Int3 p) const { return (*this)[clamp_into(p, size)]; }
  GPUSEG_HD T* row(int y, int z) const { return &clamped({0, y, z}); }
  GPUSEG_HD View slices(int first, int count) const {
    return {data + first * slice_area(size), {size.x, size.y, count}};
  }
  template <std::same_as<const T> Const>
  GPUSEG_HD operator View<Const>() const {
    return {data, size};
  }
};

inline constexpr int kWordBits = 32;

GPUSEG_HD u32 all_bits_if(bool condition) { return 0U - static_cast<u32>(condition); }
/// Returns `if_set` if `all_bits` is all ones and `if_clear` if it is 0, without a branch.
GPUSEG_HD int choose(u32 all_bits, int if_set, int if_clear) {
  return static_cast<int>((static_cast<u32>(if_set) & all_bits) | (static_cast<u32>(if_clear) & ~all_bits));
}
/// Returns a word with its lowest `count` bits set, after clamping `count` to the range from 0 to 32.
GPUSEG_HD u32 bits_below(int count) { return static_cast<u32>((u64{1} << clamp(count, 0, kWordBits)) - 1); }

GPUSEG_HD constexpr Int3 word_grid(Int3 size) { return {ceil_div(size.x, kWordBits), size.y, size.z}; }

/// A BitView has one bit for each voxel, and packs 32 voxels along x into a word. The bits past the end of a
/// row are always 0.
template <class Word>
struct BitView {
  View<Word> words;
  Int3 size;

  GPUSEG_HD bool operator[](Int3 p) const { return (words[{p.x >> 5, p.y, p.z}] >> (p.x & 31) & 1) != 0; }
  GPUSEG_HD u32 word_or_zero(Int3 w) const { return within(w, words.size) ? words[w] : 0; }
  /// Returns the bits of a row's word number `index` that stand for voxels and not for padding.
  GPUSEG_HD u32 valid_bits(int index) const { return ~0U >> max(0, (index + 1) * kWordBits - size.x); }
  /// Returns the 32 voxels along x that start at `p`, which may lie anywhere. Voxels beyond the grid are 0.
  GPUSEG_HD u32 bits_from(Int3 p) const {
    const u64 pair = word_or_zero({p.x >> 5, p.y, p.z}) | u64{word_or_zero({(p.x >> 5) + 1, p.y, p.z})}
                                                              << kWordBits;
    return static_cast<u32>(pair >> (p.x & 31));
  }
  template <std::same_as<const Word> Const>
  GPUSEG_HD operator BitView<Const>() const {
    return {words, size};
  }
};

using MaskView = BitView<const u32>;

}  // namespace gpuseg
