// The CPU's innermost matrix product, for each instruction set.
#pragma once

#include "kernels/nn/packing.h"

namespace gpuseg::nn {

inline constexpr int kPanelVoxels = 8;

/// The address at which each of a panel's 8 output voxels finds its inputs for one tile of weights.
struct alignas(64) PanelInputs {
  /// Addresses are integers, so that they can be computed as a vector.
  std::uintptr_t addresses[kPanelVoxels];

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const u8* operator[](int voxel) const { return reinterpret_cast<const u8*>(addresses[voxel]); }
};

struct alignas(64) PanelSums {
  int of[kPanelVoxels][kBlockChannels];
};

/// A microkernel multiplies each of `inputs` by its tile of weights, and sets `sums` to the sum of the
/// products. The tiles must be in TileOrder::kVectors.
using Microkernel = void (*)(std::span<const PanelInputs> inputs, const Tile* tiles, PanelSums& sums);

/// Returns the fastest microkernel that the active instruction set allows. AVX-512 without VNNI gets the AVX2
/// microkernel.
Microkernel choose_microkernel();

}  // namespace gpuseg::nn
