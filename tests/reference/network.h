// A quantised U-Net in plain scalar loops, which share no code with kernels/.
#pragma once

#include "tests/reference/reference.h"

namespace reference {

struct NetworkLayer {
  enum Kind { kPointwise, kWindow, kDown, kUp };

  int kind, input, skip, inputs, outputs;
  std::vector<float> scale, bias;
  std::vector<std::int8_t> weights;  // The weights are indexed as [output][z][y][x][input].

  [[nodiscard]] int side() const { return kind == kWindow ? 3 : kind == kDown ? 2 : 1; }
};

struct Unet {
  int classes;
  std::array<float, 5> knots;
  std::vector<NetworkLayer> layers;
};

/// A tensor holds a vector of channels for each voxel.
using Tensor = Grid<std::vector<std::uint8_t>>;

Tensor last_tensor(const Unet& network, const Grid<float>& image);
/// Returns eight bytes for each voxel of the image. They are the classes' softmax probabilities times 255,
/// computed in double precision.
std::vector<std::uint8_t> probabilities(const Unet& network, const Grid<float>& image);

}  // namespace reference
