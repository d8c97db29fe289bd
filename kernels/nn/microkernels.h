// The CPU's innermost matrix product, for each instruction set.
#pragma once

#include "kernels/nn/packing.h"

namespace gpuseg::nn {

inline constexpr int kPanelVoxels = 8;

/// Where each voxel of a panel finds the inputs for one tile of weights.
struct alignas(64) PanelInputs {
  std::uintptr_t addresses[kPanelVoxels];  // integers, so that they can be computed as a vector

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const u8* operator[](int voxel) const { return reinterpret_cast<const u8*>(addresses[voxel]); }
};

struct alignas(64) PanelSums {
  int of[kPanelVoxels][kBlockChannels];
};

/// Sets `sums` to the sum of the products of each of `inputs` with its tile, which is in vector order.
using Microkernel = void (*)(std::span<const PanelInputs> inputs, const Tile* tiles, PanelSums& sums);

/// The fastest within the active instruction set. AVX-512 without VNNI gets that of AVX2.
Microkernel choose_microkernel();

}  // namespace gpuseg::nn
