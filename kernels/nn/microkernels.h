// The CPU's innermost matrix product, for each instruction set.
#pragma once

#include "kernels/nn/packing.h"

namespace gpuseg::nn {

inline constexpr int kPanelVoxels = 8;

/// Where each voxel of a panel finds the inputs for one tile of weights.
struct alignas(64) PanelInputs {
  const ChannelBlock* of[kPanelVoxels];
};

struct alignas(64) PanelSums {
  int of[kPanelVoxels][kBlockChannels];
};

/// Sets `sums` to the sum of the products of each of `inputs` with its tile, which is in vector order.
using Microkernel = void (*)(std::span<const PanelInputs> inputs, const Tile* tiles, PanelSums& sums);

/// The fastest within the active instruction set. AVX-512 without VNNI gets that of AVX2.
Microkernel choose_microkernel();

}  // namespace gpuseg::nn
