// A network's parameters, rearranged into the order in which a processor reads them.
#pragma once

#include "kernels/nn/model.h"
#include "kernels/nn/tensor.h"

namespace gpuseg::nn {

/// Inputs whose weights share a 32-bit word.
inline constexpr int kGroupChannels = 4;
inline constexpr int kBlockGroups = kBlockChannels / kGroupChannels;

struct Affine {
  float scale[kBlockChannels], bias[kBlockChannels];
};

/// For each block of outputs, a layer has a tile with their `affine`, and then a tile of `weights` for each
/// block of inputs and each tap. Taps run fastest. Outputs that only fill a block are all 0.
union alignas(64) Tile {
  u32 weights[kBlockGroups * kBlockChannels];
  Affine affine;
};

/// The order of the words in a tile.
enum class TileOrder {
  /// [group of inputs][output], so that a vector holds one group's weights for consecutive outputs.
  kVectors,
  /// The A operands of two `mma.m16n8k32`, as [product][lane][register]. Row g + 8i of product j is output
  /// 4g + 2j + i, so that the sums of lane 4g + t are for outputs 4g to 4g + 3. Its two halves of k are
  /// groups 2t and
  /// 2t + 1, so that its part of B is inputs 8t to 8t + 7.
  kFragments,
};

inline int block_count(int channels) { return ceil_div(channels, kBlockChannels); }
inline int tile_count(const Layer& layer) {
  return block_count(layer.outputs) * (1 + block_count(layer.inputs) * tap_count(layer.kind));
}

/// The tiles of all layers, in their order.
std::vector<Tile> pack(const Model& model, TileOrder order);

}  // namespace gpuseg::nn
