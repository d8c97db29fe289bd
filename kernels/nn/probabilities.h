// What a network says of one voxel.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg::nn {

inline constexpr int kMaxClasses = 8;

/// Each class's probability times 255, rounded. Classes that the network does not have are 0.
struct alignas(8) Probabilities {
  u8 of[kMaxClasses];
};

}  // namespace gpuseg::nn
