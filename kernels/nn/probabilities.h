// A U-Net gives these class probabilities to each of its voxels, which are called cells.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg::nn {

inline constexpr int kMaxClasses = 8;

/// Holds each class's probability times 255, rounded. The entries beyond the U-Net's last class are 0.
struct alignas(8) Probabilities {
  u8 of[kMaxClasses];
};

}  // namespace gpuseg::nn
