// The tooth labels, and the per-voxel rule that the binned overview passes to labelling at full resolution.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg {

enum ToothLabel : u8 { kOutside = 0, kEnamel = 1, kDentine = 2, kPulp = 3, kFilling = 4 };
inline constexpr int kToothLabels = 5;

/// For one voxel of the overview: the two labels that its full-resolution voxels may take, and the intensity
/// threshold between them. Where the darker is pulp, the pulse-coupled neural network (PCNN) chooses, with
/// the threshold mapped to its neutral stimulus.
struct Decision {
  u32 bits = 0;  // one word, so that vectors can store it

  GPUSEG_HD static Decision between(int darker, int brighter, int threshold) {
    return {static_cast<u32>(clamp(threshold, 0, 0xFFFF) | darker << 16 | brighter << 20)};
  }
  GPUSEG_HD Decision in_tooth(u32 number) const { return {(bits & 0xFFFFFF) | number << 24}; }

  GPUSEG_HD int threshold() const { return static_cast<int>(bits & 0xFFFF); }
  GPUSEG_HD int darker() const { return static_cast<int>(bits >> 16 & 15); }
  GPUSEG_HD int brighter() const { return static_cast<int>(bits >> 20 & 15); }
  /// The tooth's number, from 1. If it is 0, the voxels are labelled outside whatever the other fields hold.
  GPUSEG_HD int tooth() const { return static_cast<int>(bits >> 24); }
};

}  // namespace gpuseg
