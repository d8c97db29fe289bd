#include "kernels/nn/packing.h"

namespace gpuseg::nn {
namespace {

template <TileOrder kOrder>
constexpr int word_of(int output, int group) {
  if (kOrder == TileOrder::kVectors) return group * kBlockChannels + output;
  const int product = output % 4 / 2;
  const int lane = output / 4 * 4 + group / 2;
  return (product * 32 + lane) * 4 + group % 2 * 2 + output % 2;
}

/// Copies the weights of `outputs` output channels into a tile. The first channel's weights start at `from`,
/// and each next channel's start `stride` bytes later.
template <TileOrder kOrder>
void fill_tile(Tile& tile, const u8* from, i64 stride, int outputs) {
  for (int output = 0; output < outputs; ++output, from += stride) {
    GPUSEG_UNROLL
    for (int group = 0; group < kBlockGroups; ++group)
      memcpy(&tile.weights[word_of<kOrder>(output, group)], from + group * sizeof(u32), sizeof(u32));
  }
}

void append_layer(std::vector<Tile>& tiles, const Layer& layer, const LayerParameters& parameters,
                  TileOrder order) {
  const auto fill =
      order == TileOrder::kVectors ? fill_tile<TileOrder::kVectors> : fill_tile<TileOrder::kFragments>;
  const int taps = tap_count(layer.kind);
  const i64 stride = i64{taps} * layer.inputs;
  for (int first = 0; first < layer.outputs; first += kBlockChannels) {
    const int outputs = min(kBlockChannels, layer.outputs - first);
    Affine affine{};
    memcpy(affine.scale, &parameters.scale[first], outputs * sizeof(float));
    memcpy(affine.bias, &parameters.bias[first], outputs * sizeof(float));
    tiles.emplace_back().affine = affine;
    for (int input = 0; input < layer.inputs; input += kBlockChannels) {
      for (i64 tap = 0; tap < taps; ++tap)
        fill(tiles.emplace_back(), &parameters.weights[first * stride + tap * layer.inputs + input], stride,
             outputs);
    }
  }
}

}  // namespace

std::vector<Tile> pack(const ParsedUnet& model, TileOrder order) {
  const std::vector<Layer>& layers = model.architecture.layers;
  std::size_t count = 0;
  for (const Layer& layer : layers) count += tile_count(layer);
  std::vector<Tile> tiles;
  tiles.reserve(count);
  for (std::size_t i = 0; i < layers.size(); ++i) append_layer(tiles, layers[i], model.parameters[i], order);
  return tiles;
}

}  // namespace gpuseg::nn
