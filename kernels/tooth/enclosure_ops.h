// Functors behind enclosure.h. Rays are cast 32 at a time: a word holds a bundle of parallel rays, and a
// ray's bit is set (blocked) once it has met a wall.
#pragma once

#include "kernels/tooth/enclosure.h"

namespace gpuseg {

/// A family of parallel lines that advance one voxel along `axis` (y or z) with each step.
struct Sweep {
  static constexpr int kCount = 12;
  int axis;
  Int3 step;

  /// The window's last 12 steps are one of each opposite pair of directions, but for the pair along x.
  GPUSEG_HD static Sweep number(int i) {
    const Int3 step = window_step(kWindowCentre + 2 + i);
    return {step.z != 0 ? 2 : 1, step};
  }
  GPUSEG_HD int cross_axis() const { return 3 - axis; }
  /// How far a bundle that began on a word boundary lies from one, at a position along the axis. A bundle
  /// stores its word as it is, without realigning it, so no two bundles write to the same word.
  GPUSEG_HD int shear(int position) const { return step.x * position & 31; }
  /// Bundles start beside the grid too, wherever their slant brings them into it.
  GPUSEG_HD Int3 bundles(Int3 size) const {
    return {ceil_div(size.x + abs(step.x) * size[axis], kWordBits) + 1,
            size[cross_axis()] + abs(step[cross_axis()]) * size[axis], 1};
  }
};

/// A volume of words for each of the two directions of each sweep. Rows have one more word than the mask's,
/// for the shear.
template <class Word>
struct BlockedRays {
  Word* words;
  Int3 size;

  static Int3 size_for(Int3 mask_size) { return word_grid(mask_size) + Int3{1, 0, 0}; }
  GPUSEG_HD View<Word> operator[](int direction) const {
    return {words + direction * voxel_count(size), size};
  }
};

/// Traces one bundle of rays. `bundle.z` is one of 24 directions: even ones run forwards along a sweep, odd
/// ones backwards.
struct CastRays {
  MaskView walls;
  BlockedRays<u32> blocked;

  /// Narrows [first, last) to the steps t at which start + slope·t lies in [low, high).
  GPUSEG_HD static void clip(int start, int slope, int low, int high, int& first, int& last) {
    if (slope == 0) {
      if (start < low || start >= high) last = first;
      return;
    }
    first = max(first, slope > 0 ? low - start : start - high + 1);
    last = min(last, slope > 0 ? high - start : start - low + 1);
  }
  GPUSEG_HD void operator()(Int3 bundle) const {
    const Sweep sweep = Sweep::number(bundle.z / 2);
    const int cross = sweep.cross_axis();
    const int steps = walls.size[sweep.axis];
    const int across = bundle.y - (sweep.step[cross] > 0 ? steps : 0);
    const Int3 start{(bundle.x - (sweep.step.x > 0 ? ceil_div(steps, kWordBits) : 0)) * kWordBits,
                     cross == 1 ? across : 0, cross == 2 ? across : 0};
    int first = 0;
    int last = steps;
    clip(start.x, sweep.step.x, 1 - kWordBits, walls.size.x, first, last);
    clip(across, sweep.step[cross], 0, walls.size[cross], first, last);
    const View<u32> out = blocked[bundle.z];
    u32 hit = 0;
    for (int i = first; i < last; ++i) {
      const Int3 p = start + sweep.step * (bundle.z % 2 == 0 ? i : first + last - 1 - i);
      if (hit != ~0U) hit |= walls.bits_from(p);
      out[{(p.x >> 5) + 1, p.y, p.z}] = hit;
    }
  }
};

/// Adds 1 to the counter of each voxel whose bit is set in `carry`.
GPUSEG_HD void increment(Enclosure::Counts& counts, u32 carry) {
  GPUSEG_UNROLL
  for (u32& digit : counts.digits) {
    const u32 next = digit & carry;
    digit ^= carry;
    carry = next;
  }
}

/// Adds up the 26 directions for one word.
struct CountBlockedRays {
  MaskView walls;
  BlockedRays<const u32> blocked;

  GPUSEG_HD Enclosure::Counts along_row(Int3 w) const {
    const u32 wall = walls.words[w];
    u32 before = 0;
    u32 after = 0;
    for (int x = 0; x < w.x; ++x) before |= walls.words[{x, w.y, w.z}];
    for (int x = w.x + 1; x < walls.words.size.x; ++x) after |= walls.words[{x, w.y, w.z}];
    const u32 forwards = before != 0 ? ~0U : wall | (0U - wall);
    const u32 backwards = after != 0 ? ~0U : wall != 0 ? ~0U >> (31 - highest_bit(wall)) : 0;
    return {{forwards ^ backwards, forwards & backwards}};
  }
  GPUSEG_HD Enclosure::Counts operator()(Int3 w) const {
    Enclosure::Counts counts = along_row(w);
    GPUSEG_UNROLL
    for (int direction = 0; direction < 2 * Sweep::kCount; ++direction) {
      const Sweep sweep = Sweep::number(direction / 2);
      const u32* pair = &blocked[direction][w];
      const int shear = sweep.shear(w[sweep.axis]);
      const u64 low = load_speculatively(pair, shear > 0);
      const u64 high = load_speculatively(pair + 1, w.x * kWordBits + shear < walls.size.x);
      increment(counts, static_cast<u32>((low | high << kWordBits) >> (kWordBits - shear)));
    }
    for (u32& digit : counts.digits) digit &= ~walls.words[w] & walls.valid_bits(w.x);
    return counts;
  }
};

/// Compares the bit-sliced counters with `min_count`.
struct CountsAtLeast {
  View<const Enclosure::Counts> counts;
  int min_count;
  View<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    u32 enough = ~0U;
    GPUSEG_UNROLL
    for (int i = 0; i < Enclosure::Counts::kDigits; ++i) {
      enough = (min_count >> i & 1) != 0 ? enough & counts[w].digits[i] : enough | counts[w].digits[i];
    }
    out[w] = enough;
  }
};

}  // namespace gpuseg
