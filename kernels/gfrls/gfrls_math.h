// The formulas and bookkeeping of the Gaussian-filtering regularised level set (GFRLS), shared by the CUDA
// kernel and the CPU loop. Equation numbers are those of Wang et al. (2016).
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/core/executor.h"
#include "kernels/core/view.h"

namespace gpuseg::level_set {

inline constexpr int kTileX = kWordBits;
inline constexpr int kTileY = 8;
inline constexpr int kTileZ = 8;
inline constexpr int kHalo = 3;  // 2 voxels for the Gaussian and 1 for the gradient
GPUSEG_HD constexpr Int3 tile_size() { return {kTileX, kTileY, kTileZ}; }

/// A five-tap Gaussian in 32nds. Three passes over 0s and 1s give at most 2¹⁵, so the filter is exact in
/// 16 bits, and two voxels can share a 32-bit register.
struct Taps {
  static constexpr int kSum = 32;
  u16 centre, near, far;

  template <class T>
  GPUSEG_HD T apply(T a, T b, T c, T d, T e) const {
    return static_cast<T>(far * static_cast<T>(a + e) + near * static_cast<T>(b + d) + centre * c);
  }
};

/// The filtered value at which φ is 0.
inline constexpr int kZeroLevel = Taps::kSum * Taps::kSum * Taps::kSum / 2;

/// α times the signed pressure function (spf) of Eq. 11: positive for intensities above `level`.
struct SignedPressure {
  float level;
  float scale;

  GPUSEG_HD float operator()(u8 intensity) const { return (static_cast<float>(intensity) - level) * scale; }
};

/// Whether φ + α·spf·|∇φ| > 0: Eqs 13 and 19 with selective binarisation. `gradient` holds the differences
/// between opposite neighbours. t·|t| is monotonic, so comparing signed squares saves the square root.
GPUSEG_HD bool is_inside_after_update(int filtered, Int3 gradient, float pressure) {
  const auto phi = static_cast<float>(2 * (filtered - kZeroLevel));
  const Float3 g = to_float(gradient);
  return pressure * fabsf(pressure) * fmaf(g.x, g.x, fmaf(g.y, g.y, g.z * g.z)) > -phi * fabsf(phi);
}

/// Sums over the inside (Eq. 8), and the number of voxels that an iteration flipped.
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

struct ImageSums {
  RegionSums<i64> inside;
  i64 all_intensities = 0;
  int darkest = 255;
  int brightest = 0;

  GPUSEG_HD void merge(const ImageSums& other) {
    inside.merge(other.inside);
    all_intensities += other.all_intensities;
    darkest = min(darkest, other.darkest);
    brightest = max(brightest, other.brightest);
  }
};

/// Sums the intensities inside the mask and in the whole image, and finds their range. Runs over the words of
/// the mask.
struct SumImage {
  using Result = ImageSums;
  View<const u8> image;
  MaskView inside;

  GPUSEG_HD void operator()(Int3 w, Result& sums) const {
    const u8* intensities = &image[{w.x * kWordBits, w.y, w.z}];
    const u32 word = inside.words[w];
    int all = 0;
    int selected = 0;
    for (int i = 0, count = min(kWordBits, image.size.x - w.x * kWordBits); i < count; ++i) {
      const int intensity = intensities[i];
      all += intensity;
      selected += intensity * static_cast<int>(word >> i & 1);
      sums.darkest = min(sums.darkest, intensity);
      sums.brightest = max(sums.brightest, intensity);
    }
    sums.all_intensities += all;
    sums.inside.merge({count_bits(word), selected, 0});
  }
};

/// One iteration's record. It stays on the executor, so iterations are queued without waiting for the last.
struct Iteration {
  RegionSums<i64> after;
  SignedPressure pressure{};
  int tiles = 0;  // to visit
};

enum TileState : u8 { kHasInside = 1, kHasOutside = 2, kChanged = 4 };

GPUSEG_HD int state_of_word(u32 before, u32 after, u32 valid) {
  return (after != 0 ? kHasInside : 0) | (after != valid ? kHasOutside : 0) |
         (after != before ? kChanged : 0);
}

/// Chooses the pressure and lists the tiles to visit; runs over the tiles.
struct PlanIteration {
  ImageSums sums;
  i64 voxels;
  float alpha;
  bool normalised;  // the means are 0 and 255, and `sums` is not used
  View<const u8> states;
  View<int> list;
  const Iteration* last;
  Iteration* iteration;

  /// The spf's zero is ⌊(c₁ + c₂)/2⌋ + ½, where c₁ and c₂ are the mean intensities inside and outside.
  /// Rounding changes the sign of spf for no intensity above or below (c₁ + c₂)/2, and lets tiles stay
  /// converged while the means drift by less than one intensity unit.
  GPUSEG_HD SignedPressure pressure() const {
    constexpr float kMiddle = 127.5F;
    if (normalised) return {kMiddle, alpha / kMiddle};
    const RegionSums<i64>& in = last->after;
    const auto mean = [&](i64 intensities, i64 count) {
      return count > 0 ? static_cast<double>(intensities) / static_cast<double>(count)
                       : static_cast<double>(sums.all_intensities) / static_cast<double>(voxels);
    };
    const auto level =
        static_cast<float>(floor((mean(in.intensities, in.voxels) +
                                  mean(sums.all_intensities - in.intensities, voxels - in.voxels)) /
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

/// One iteration over the listed tiles.
struct Step {
  View<const u8> image;
  MaskView before;
  BitView<u32> after;
  Taps taps;
  View<const int> list;
  View<u8> states;
  Iteration* iteration;

  /// The voxels of a row from 4 before the tile to 4 after it, in the low 40 bits. Beyond the grid the
  /// nearest voxel repeats.
  GPUSEG_HD u64 row_bits(const u32* row, int word) const {
    if (word > 0 && word + 2 < before.words.size.x)
      return row[word - 1] >> 28 | u64{row[word]} << 4 | u64{row[word + 1]} << 36;
    const u64 left = word > 0 ? row[word - 1] >> 28 : (row[0] & 1) * 15;
    const u64 right = word + 1 < before.words.size.x ? row[word + 1] & 15 : 0;
    const u64 bits = left | u64{row[word]} << 4 | right << 36;
    const int last = min(before.size.x - 1 - word * kWordBits + 4, 39);
    return bits | (0 - (bits >> last & 1)) << last;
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
