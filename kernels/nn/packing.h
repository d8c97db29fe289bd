// A U-Net's parameters, rearranged into the order in which a processor reads them.
#pragma once

#include "kernels/nn/model.h"
#include "kernels/nn/tensor.h"

namespace gpuseg::nn {

/// The weights of this many consecutive input channels form a group, and share one 32-bit word.
inline constexpr int kGroupChannels = 4;
inline constexpr int kBlockGroups = kBlockChannels / kGroupChannels;

struct Affine {
  float scale[kBlockChannels], bias[kBlockChannels];
};

/// A tile is the unit in which a layer's parameters are stored. Each block of 32 output channels has one tile
/// with its `affine`, and then a tile of `weights` for each block of 32 input channels and each tap. Taps
/// vary fastest. Channels that only pad the last block have zeros as their parameters.
union alignas(64) Tile {
  u32 weights[kBlockGroups * kBlockChannels];
  Affine affine;
};

/// Says how the 32-bit words of weights are ordered within a tile, for the CPU or for the GPU.
enum class TileOrder {
  /// The CPU's order is [group of inputs][output], so that a vector holds one group's weights for consecutive
  /// outputs.
  kVectors,
  /// The GPU's order is that of the A operands of two `mma.m16n8k32` instructions, as
  /// [product][lane][register]. Row g + 8i of product j is output 4g + 2j + i, so that lane 4g + t gets the
  /// sums of outputs 4g to 4g + 3. That lane's two halves of k are groups 2t and 2t + 1, so that its part of
  /// B is inputs 8t to 8t + 7.
  kFragments,
};

inline int block_count(int channels) { return ceil_div(channels, kBlockChannels); }
inline int tile_count(const Layer& layer) {
  return block_count(layer.outputs) * (1 + block_count(layer.inputs) * tap_count(layer.kind));
}

/// Returns the tiles of all layers, from the first layer to the last.
std::vector<Tile> pack(const ParsedUnet& model, TileOrder order);

}  // namespace gpuseg::nn
