// Makes U-Nets with random weights, and encodes them as model files.
#pragma once

#include "kernels/core/random.h"
#include "kernels/nn/probabilities.h"
#include "tests/reference/network.h"
#include "tests/support/grids.h"

namespace gpuseg::test {

using reference::NetworkLayer;

struct LayerPlan {
  NetworkLayer::Kind kind;
  int input, outputs;
  int skip = -1;
};

/// Returns a network with the planned layers and random weights. The layers' scales keep most activations
/// away from 0 and 127, where they would be clamped.
inline reference::Unet random_network(int classes, const std::vector<LayerPlan>& plans) {
  Random random(1);
  reference::Unet network{classes, {-1.5F, -0.4F, 0.1F, 0.7F, 1.6F}, {}};
  for (const auto& [kind, input, outputs, skip] : plans) {
    const int inputs = input == 0 ? 32 : plans[input - 1].outputs;
    NetworkLayer layer{kind, input, skip, inputs, outputs, {}, {}, {}};
    const int terms = inputs * layer.side() * square(layer.side());
    for (int c = 0; c < outputs; ++c) {
      layer.scale.push_back(0.006F * random.normal() / std::sqrt(static_cast<float>(terms)));
      layer.bias.push_back((skip < 0 ? 60.0F : 0.0F) + 10 * random.normal());
      for (int i = 0; i < terms; ++i)
        layer.weights.push_back(
            static_cast<std::int8_t>(clamp(nearest_int(60 * random.normal()), -127, 127)));
    }
    network.layers.push_back(layer);
  }
  return network;
}

/// Returns a residual U-Net with random weights, three downsampling layers and five classes.
inline reference::Unet random_unet() {
  using enum NetworkLayer::Kind;
  return random_network(5, {{kWindow, 0, 32},
                            {kDown, 1, 64},
                            {kWindow, 2, 64, 2},
                            {kDown, 3, 64},
                            {kWindow, 4, 64, 4},
                            {kDown, 5, 64},
                            {kWindow, 6, 64, 6},
                            {kWindow, 7, 64, 7},
                            {kUp, 8, 64, 5},
                            {kWindow, 9, 64, 9},
                            {kUp, 10, 64, 3},
                            {kWindow, 11, 64, 11},
                            {kUp, 12, 32, 1},
                            {kWindow, 13, 32, 13},
                            {kPointwise, 14, 48}});
}

inline reference::Grid<float> random_image(Int3 size) {
  Random random(2);
  return make_grid<float>(size, [&](Int3) { return random.normal(); });
}

inline std::vector<u8> file_of(const reference::Unet& network) {
  std::vector<u8> file{'G', 'S', 'N', 'N'};
  const auto append = [&](const auto& values) {
    for (const std::byte byte : std::as_bytes(std::span(values))) file.push_back(static_cast<u8>(byte));
  };
  append(std::array{1, network.classes});
  append(network.knots);
  append(std::array{static_cast<int>(network.layers.size())});
  for (const NetworkLayer& layer : network.layers) {
    append(std::array{layer.kind, layer.input, layer.skip, layer.inputs, layer.outputs});
    append(layer.scale);
    append(layer.bias);
    append(layer.weights);
  }
  return file;
}

inline std::vector<u8> bytes_of_probabilities(const Volume<nn::Probabilities>& volume) {
  std::vector<u8> bytes(volume.bytes());
  memcpy(bytes.data(), volume.download().data(), bytes.size());
  return bytes;
}

}  // namespace gpuseg::test
