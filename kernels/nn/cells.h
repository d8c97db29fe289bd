// Functors on a U-Net's grid that the tooth and brain pipelines share. A voxel of that grid is called a cell.
#pragma once

#include "kernels/core/pending.h"
#include "kernels/nn/probabilities.h"

namespace gpuseg::nn {

/// Maps intensities linearly to a U-Net's input, so that the intensity `zero` becomes 0 and the intensity
/// `reference` becomes `level`. Cells of intensity 0 have no data, and become 0.
struct ToInput {
  View<const u16> intensities;
  Parameter<float> zero;
  float reference;
  float level = 1;

  GPUSEG_HD void load() { zero.load(); }
  GPUSEG_HD float operator()(Int3 p) const {
    const float gain = 1 / max((reference - *zero) / level, 1.0F);
    return (static_cast<float>(intensities[p]) - *zero) * gain * static_cast<float>(intensities[p] != 0);
  }
};

/// Selects the cells whose probability of being background, which is class 0, is below one half.
struct IsForeground {
  View<const Probabilities> probabilities;

  GPUSEG_HD bool operator()(Int3 p) const { return probabilities[p].of[0] < 128; }
};

/// Holds one cell's class probabilities after smoothing with the taps 1, 4, 1 along each axis, which blurs by
/// about half a cell.
class Blurred {
 public:
  static constexpr int kGain = 216;

  GPUSEG_HD Blurred(View<const Probabilities> probabilities, Int3 p) {
    constexpr u64 kLowBytes = 0x00FF00FF00FF00FF;
    const int columns[3] = {max(p.x - 1, 0), p.x, min(p.x + 1, probabilities.size.x - 1)};
    GPUSEG_UNROLL
    for (int i = 0; i < kWindowVoxels; ++i) {
      const Int3 d = window_step(i);
      const u64 bytes = bits_as<u64>(probabilities.row(p.y + d.y, p.z + d.z)[columns[d.x + 1]]);
      const int shift = 2 * (3 - dot(d, d));
      even_ += (bytes & kLowBytes) << shift;
      odd_ += (bytes >> 8 & kLowBytes) << shift;
    }
  }

  /// Returns the smoothed probability of class `which`, from 0 to 255·kGain.
  GPUSEG_HD u16 of(int which) const {
    return static_cast<u16>((which % 2 == 0 ? even_ : odd_) >> which / 2 * 16);
  }

 private:
  /// One word holds the sums of the four even classes, and the other those of the four odd classes, in 16
  /// bits each.
  u64 even_ = 0, odd_ = 0;
};

}  // namespace gpuseg::nn
