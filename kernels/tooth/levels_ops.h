// Functors behind levels.h.
#pragma once

#include "kernels/image/intensity_ops.h"
#include "kernels/tooth/levels.h"

namespace gpuseg {

/// For each cell, the fraction of its voxels that are samples, and the samples' total intensity divided by
/// the cell's volume. Both are scaled to 16 bits, so they can be smoothed like any image and then divided.
struct SumCells {
  View<const u16> intensities;
  MaskView samples;
  int shift;
  View<u16> shares, sums;

  GPUSEG_HD void operator()(Int3 cell) const {
    const int side = 1 << shift;
    const Box box = Box{cell * side, (cell + all_axes(1)) * side}.clipped(Box::whole(intensities.size));
    u32 count = 0;
    u32 sum = 0;
    for (int z = box.low.z; z < box.high.z; ++z) {
      for (int y = box.low.y; y < box.high.y; ++y) {
        u32 bits = samples.words[{box.low.x >> 5, y, z}] >> (box.low.x & 31) & ((1U << side) - 1);
        for (count += count_bits(bits); bits != 0; bits &= bits - 1)
          sum += intensities[{box.low.x + lowest_bit(bits), y, z}];
      }
    }
    shares[cell] = static_cast<u16>(count * kMaxIntensity >> 3 * shift);
    sums[cell] = static_cast<u16>(sum >> 3 * shift);
  }
};

struct MeanOfCells {
  View<const u16> shares, sums;
  float fallback;
  float fallback_weight;  // as a fraction of a cell full of samples

  GPUSEG_HD int operator()(Int3 cell) const {
    constexpr float kMinShare = 1e-6F;  // avoids 0/0 in an empty cell
    const float share = static_cast<float>(shares[cell]) / kMaxIntensity + fallback_weight;
    const float mean = (static_cast<float>(sums[cell]) + fallback * fallback_weight) / max(share, kMinShare);
    return static_cast<int>(min<float>(mean, kMaxIntensity));
  }
};

/// The mean of the cells in a 3×3×3 window that are within `tolerance` of its brightest. Cells without
/// samples hold 0 in `means`.
struct BrightestOfCells {
  View<const int> means;
  int fallback, tolerance;

  GPUSEG_HD int operator()(Int3 cell) const {
    int around[kWindowVoxels];
    int brightest = 0;
    GPUSEG_UNROLL
    for (int i = 0; i < kWindowVoxels; ++i)
      brightest = max(brightest, around[i] = means.clamped(cell + window_step(i)));
    if (brightest == 0) return fallback;
    int sum = 0;
    int count = 0;
    GPUSEG_UNROLL
    for (const int mean : around) {
      const int alike = mean > max(0, brightest - tolerance - 1) ? 1 : 0;
      sum += alike * mean;
      count += alike;
    }
    return sum / count;
  }
};

/// At the steepest voxel of an edge that lies across an axis: the rise over 6 voxels divided by that over 2.
/// The ratio depends on the blur but not on the contrast. It is taken on every third row and slice.
struct EdgeRatioBin {
  static constexpr int kStride = 3;
  static constexpr int kBinsPerUnit = 1024;
  View<const u16> intensities;
  int min_step;

  GPUSEG_HD int operator()(Int3 p) const {
    p = p * Int3{1, kStride, kStride};
    const Int3 near = dense_differences(intensities, p);
    const int steepest = max(abs(near.x), max(abs(near.y), abs(near.z)));
    // An edge with σ up to 3 voxels rises by a quarter of its contrast over 2 voxels. Less is skipped.
    constexpr int kMaxContrastToRise = 4;
    // The edge must face along an axis: the other two differences sum to at most half the steepest.
    constexpr int kMinAxialRatio = 2;
    if (kMaxContrastToRise * steepest < min_step ||
        kMinAxialRatio * (abs(near.x) + abs(near.y) + abs(near.z)) > (kMinAxialRatio + 1) * steepest)
      return kNoBin;
    const Int3 step = abs(near.x) == steepest   ? Int3{1, 0, 0}
                      : abs(near.y) == steepest ? Int3{0, 1, 0}
                                                : Int3{0, 0, 1};
    const auto rise = [&](int from, int to) {
      return abs(intensities.clamped(p + step * to) - intensities.clamped(p + step * from));
    };
    if (rise(0, 2) > steepest || rise(-2, 0) > steepest || rise(-3, 3) < min_step) return kNoBin;
    return min(rise(-3, 3) * kBinsPerUnit / steepest, kHistogramBins - 1);
  }
};

}  // namespace gpuseg
