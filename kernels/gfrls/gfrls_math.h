// The formulas and bookkeeping of the Gaussian-filtering regularised level set (GFRLS), shared by the CUDA
// kernel and the CPU loop. Equation numbers are those of Wang et al. (2016).
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/core/executor.h"
#include "kernels/core/view.h"

namespace gpuseg::level_set {

inline constexpr int kTileX = kWordBits;
inline constexpr int kTileY = 8;
inline constexpr int kTileZ = 16;
/// An iteration reads this many voxels beyond a tile: 2 for the Gaussian, and 1 more for the gradient.
inline constexpr int kHalo = 3;
GPUSEG_HD constexpr Int3 tile_size() { return {kTileX, kTileY, kTileZ}; }

/// A five-tap Gaussian whose integer weights sum to 32. Three passes over 0s and 1s give at most 2¹⁵, so the
/// filter is exact in 16 bits, and two voxels can share a 32-bit register.
struct Taps {
  static constexpr int kSum = 32;
  u16 centre, near, far;

  template <class T>
  GPUSEG_HD T apply(T a, T b, T c, T d, T e) const {
    return static_cast<T>(far * static_cast<T>(a + e) + near * static_cast<T>(b + d) + centre * c);
  }
};

/// The level set function φ is 0 where the filtered mask has this value, which is half of its maximum.
inline constexpr int kZeroLevel = Taps::kSum * Taps::kSum * Taps::kSum / 2;

/// The signed pressure function (spf) of Eq. 11, multiplied by α. It is positive for intensities above
/// `level`, where it pushes the front outwards.
struct SignedPressure {
  float level;
  float scale;

  /// Returns t·|t|, where t is half the pressure at this intensity. The half makes up for gradients that are
  /// differences across two voxels.
  GPUSEG_HD float signed_square(int intensity) const {
    const float half = (static_cast<float>(intensity) - level) * scale / 2;
    return half * fabsf(half);
  }
};

/// Returns whether a voxel is inside after the update, that is whether φ + α·spf·|∇φ| > 0 (Eqs 13 and 19).
/// `gradient` holds the differences between opposite neighbours. t·|t| is monotonic, so comparing signed
/// squares saves the square root.
GPUSEG_HD bool is_inside_after_update(float minus_phi, Float3 gradient, float pressure_square) {
  return pressure_square *
             fmaf(gradient.x, gradient.x, fmaf(gradient.y, gradient.y, gradient.z * gradient.z)) >
         minus_phi * fabsf(minus_phi);
}

/// The number of voxels inside the front and the sum of their intensities (Eq. 8), and the number of voxels
/// that an iteration flipped.
template <class T>
struct RegionSums {
  T voxels = 0;
  T intensities = 0;
  T flips = 0;

  GPUSEG_HD void flip(bool now_inside, int intensity) {
    voxels += now_inside ? 1 : -1;
    intensities += now_inside ? intensity : -intensity;
    ++flips;
  }
  GPUSEG_HD void merge(const RegionSums& other) {
    voxels += other.voxels;
    intensities += other.intensities;
    flips += other.flips;
  }
};

/// The sum, the minimum and the maximum of all intensities in an image.
struct ImageSums {
  i64 intensities = 0;
  int darkest = 255;
  int brightest = 0;

  GPUSEG_HD void merge(const ImageSums& other) {
    *this = {intensities + other.intensities, min(darkest, other.darkest), max(brightest, other.brightest)};
  }
};

/// Sums the intensities of the whole image and of the voxels inside the mask. Each call takes one mask word
/// of 32 voxels, so that a GPU thread has many loads in flight.
struct SumImage {
  struct Result {
    ImageSums all;
    RegionSums<i64> inside;

    GPUSEG_HD void merge(const Result& other) {
      all.merge(other.all);
      inside.merge(other.inside);
    }
  };
  View<const u8> image;
  MaskView inside;

  GPUSEG_HD void operator()(Int3 w, Result& sums) const {
    const u8* intensities = &image[{w.x * kWordBits, w.y, w.z}];
    const u32 word = inside.words[w];
    const auto add = [&](int count) {
      int all = 0, within = 0;
      u8 darkest = 255, brightest = 0;
      for (int i = 0; i < count; ++i) {
        all += intensities[i];
        within += intensities[i] * static_cast<int>(word >> i & 1);
        darkest = min(darkest, intensities[i]);
        brightest = max(brightest, intensities[i]);
      }
      sums.merge({{all, darkest, brightest}, {count_bits(word), within, 0}});
    };
    const int left = image.size.x - w.x * kWordBits;
    if (left >= kWordBits) {
      add(kWordBits);  // A constant count lets the compiler unroll the loop.
    } else {
      add(left);
    }
  }
};

/// The record of one iteration. It stays in the executor's memory, so the host can queue an iteration without
/// waiting for the previous one.
struct Iteration {
  RegionSums<i64> after;
  /// This signed pressure drove the front in the iteration. Its level starts as NaN, so that the first
  /// iteration always sees a change.
  SignedPressure pressure{NAN, 0};
  int tiles = 0;  // The iteration visits this many tiles.
};

enum TileState : u8 { kHasInside = 1, kHasOutside = 2, kChanged = 4 };

/// Returns a tile's first TileState flags, which say whether it has voxels inside and outside the mask.
struct DescribeTile {
  MaskView inside;

  GPUSEG_HD u8 operator()(Int3 tile) const {
    const Box rows =
        Box{tile, tile + all_axes(1)}.scaled({1, kTileY, kTileZ}).clipped(Box::whole(inside.words.size));
    u32 any = 0;
    u32 all = ~0U;
    for (int z = rows.low.z; z < rows.high.z; ++z) {
      for (int y = rows.low.y; y < rows.high.y; ++y) {
        any |= inside.words[{tile.x, y, z}];
        all &= inside.words[{tile.x, y, z}];
      }
    }
    return static_cast<u8>((any != 0 ? kHasInside : 0) |
                           (all != inside.valid_bits(tile.x) ? kHasOutside : 0));
  }
};

/// Chooses an iteration's pressure function, and lists the tiles that the iteration must visit. It is called
/// once for each tile.
struct PlanIteration {
  ImageSums sums;
  i64 voxels;
  float alpha;
  bool normalised;  // If this is set, the regions' mean intensities are 0 and 255, and `sums` is ignored.
  View<const u8> states;
  View<int> list;
  const Iteration* last;
  Iteration* iteration;

  /// Returns the pressure function, whose zero is at ⌊(c₁ + c₂)/2⌋ + ½, where c₁ and c₂ are the mean
  /// intensities inside and outside. The rounding changes the pressure's sign for no intensity above or below
  /// (c₁ + c₂)/2, and it lets tiles stay converged while the means drift by less than one intensity unit.
  GPUSEG_HD SignedPressure pressure() const {
    constexpr float kMiddle = 127.5F;
    if (normalised) return {kMiddle, alpha / kMiddle};
    const RegionSums<i64>& in = last->after;
    const auto mean = [&](i64 intensities, i64 count) {
      return count > 0 ? static_cast<double>(intensities) / static_cast<double>(count)
                       : static_cast<double>(sums.intensities) / static_cast<double>(voxels);
    };
    const auto level =
        static_cast<float>(floor((mean(in.intensities, in.voxels) +
                                  mean(sums.intensities - in.intensities, voxels - in.voxels)) /
                                 2) +
                           0.5);
    return {level, alpha / max(fabsf(static_cast<float>(sums.brightest) - level),
                               fabsf(static_cast<float>(sums.darkest) - level))};
  }
  GPUSEG_HD void operator()(Int3 tile) const {
    const auto index = static_cast<int>(offset_of(tile, states.size));
    if (index == 0) {
      iteration->after = {last->after.voxels, last->after.intensities, 0};
      iteration->pressure = pressure();
    }
    int around = 0;
    GPUSEG_UNROLL
    for (int i = 0; i < kWindowVoxels; ++i) around |= states.clamped(tile + window_step(i));
    const bool has_front = (around & kHasInside) != 0 && (around & kHasOutside) != 0;
    // A tile that has just changed is always visited, so that both buffers of the mask get its bits.
    if ((states[tile] & kChanged) != 0 ||
        (has_front && ((around & kChanged) != 0 || pressure().level != last->pressure.level))) {
      list[atomic_add(iteration->tiles, 1)] = index;
    }
  }
};

/// The inputs and outputs of one iteration, which updates the mask in the listed tiles.
struct Step {
  View<const u8> image;
  MaskView before;
  BitView<u32> after;
  Taps taps;
  View<const int> list;
  View<u8> states;
  Iteration* iteration;

  /// Returns a row's mask bits from 4 voxels before the tile to 4 voxels after it, in the low 40 bits. Beyond
  /// the grid the nearest voxel repeats.
  GPUSEG_HD u64 row_bits(const u32* row, int word) const {
    if (word > 0 && word + 2 < before.words.size.x)
      return row[word - 1] >> 28 | u64{row[word]} << 4 | u64{row[word + 1]} << 36;
    const u64 left = word > 0 ? row[word - 1] >> 28 : (row[0] & 1) * 15;
    const u64 right = word + 1 < before.words.size.x ? row[word + 1] & 15 : 0;
    const u64 bits = left | u64{row[word]} << 4 | right << 36;
    const int last = min(before.size.x - 1 - word * kWordBits + 4, 39);
    return bits | (0 - (bits >> last & 1)) << last;
  }
  /// Returns whether some rows are wholly inside or wholly outside the mask, across the tile and its halo.
  /// `any` is the OR of the rows' bits, and `all` is their AND.
  GPUSEG_HD static bool is_uniform(u64 any, u64 all) {
    constexpr u64 kTileAndHalo = (u64{1} << (kTileX + 2 * kHalo + 1)) - 2;
    return (any & kTileAndHalo) == 0 || (all & kTileAndHalo) == kTileAndHalo;
  }
  /// Stores word `w` of the new mask, adds its flipped voxels to `change`, and returns its TileState flags.
  template <class T>
  GPUSEG_HD int store(Int3 w, u32 word, RegionSums<T>& change) const {
    const u32 old = before.words[w];
    after.words[w] = word;
    const u8* intensities = &image[{w.x * kWordBits, w.y, w.z}];
    for (u32 flips = old ^ word; flips != 0; flips &= flips - 1)
      change.flip((word >> lowest_bit(flips) & 1) != 0, intensities[lowest_bit(flips)]);
    return (word != 0 ? kHasInside : 0) | (word != before.valid_bits(w.x) ? kHasOutside : 0) |
           (word != old ? kChanged : 0);
  }
  template <class T>
  GPUSEG_HD void record(const RegionSums<T>& change) const {
    if (change.flips == 0) return;
    atomic_add(iteration->after.voxels, i64{change.voxels});
    atomic_add(iteration->after.intensities, i64{change.intensities});
    atomic_add(iteration->after.flips, i64{change.flips});
  }
};

void step_on_cpu(Executor& executor, const Step& step);
void step_on_gpu(const Stream& stream, const Step& step);

}  // namespace gpuseg::level_set
