// The layout of a U-Net's activations in memory.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg::nn {

inline constexpr int kBlockChannels = 32;
/// Activations have 7 bits, so that the sum of two products of an activation and a weight fits in 16 bits.
inline constexpr int kMaxActivation = 127;

struct alignas(kBlockChannels) ChannelBlock {
  u8 of[kBlockChannels];
};

/// A tensor stores one volume for each block of 32 channels, one after another along z. Neighbouring voxels
/// are then 32 bytes apart, whatever the number of channels.
using Tensor = Volume<ChannelBlock>;

}  // namespace gpuseg::nn
