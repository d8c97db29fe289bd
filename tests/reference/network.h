// A quantised convolutional network in plain scalar loops, which share nothing with kernels/.
#pragma once

#include "tests/reference/reference.h"

namespace reference {

struct NetworkLayer {
  enum Kind { kPointwise, kWindow, kDown, kUp };

  int kind, input, skip, inputs, outputs;
  std::vector<float> scale, bias;
  std::vector<std::int8_t> weights;  // [output][z][y][x][input]

  [[nodiscard]] int side() const { return kind == kWindow ? 3 : kind == kDown ? 2 : 1; }
};

struct Network {
  int classes;
  std::array<float, 5> knots;
  std::vector<NetworkLayer> layers;
};

/// The channels of each voxel.
using Tensor = Grid<std::vector<std::uint8_t>>;

Tensor last_tensor(const Network& network, const Grid<float>& image);
/// Eight bytes for each voxel of the image: 255 times the softmax, computed in double precision.
std::vector<std::uint8_t> probabilities(const Network& network, const Grid<float>& image);

}  // namespace reference
