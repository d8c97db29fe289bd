// A network's activations.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg::nn {

inline constexpr int kBlockChannels = 32;
/// Activations have 7 bits, so that the sum of two products with weights fits in 16.
inline constexpr int kMaxActivation = 127;

struct alignas(kBlockChannels) ChannelBlock {
  u8 of[kBlockChannels];
};

/// A volume for each block of channels, one after another along z. Neighbouring voxels are then 32 bytes
/// apart whatever the number of channels.
using Tensor = Volume<ChannelBlock>;

}  // namespace gpuseg::nn
