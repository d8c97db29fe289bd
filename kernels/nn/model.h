// A quantised convolutional network, and the format that it is stored in. All numbers are little-endian.
//
//   The header   "GSNN"; i32 version, 1; i32 classes; f32 knots[5], rising; i32 number of layers
//   Each layer   i32 kind; i32 input tensor; i32 skip tensor, or −1; i32 inputs; i32 outputs;
//                f32 scale[outputs]; f32 bias[outputs]; i8 weights[outputs][kz][ky][kx][inputs], in ±127
//
// Numbers of channels are multiples of 32, or of 16 for the last layer's outputs. Activations are 0 to 127.
//
// Tensor 0 has half the image's size. Its channel 4·corner + r is the ramp from knots[r] to knots[r + 1] of
// image voxel 2p + (dx, dy, dz), where corner = 4·dz + 2·dy + dx. Layer i makes tensor i + 1 as
//
//   clamp(rint(fma(sum of products, scale, bias)) + skip, 0, 127).
//
// The last tensor has the size of the first, and no tensor is larger. Its channel classes·corner + k is 8
// times the logit of class k.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg::nn {

inline constexpr int kRamps = 4;
inline constexpr int kCorners = 8;
inline constexpr int kLogitSteps = 8;  // in one unit of a logit
inline constexpr int kNoSkip = -1;

enum class LayerKind {
  kPointwise,  // 1×1×1
  kWindow,     // 3×3×3 cross-correlation, padded with zeros
  kDown,       // 2×2×2 with stride 2
  kUp,         // 1×1×1 after nearest-neighbour upsampling by 2
};

GPUSEG_HD constexpr int kernel_side(LayerKind kind) {
  return kind == LayerKind::kWindow ? 3 : kind == LayerKind::kDown ? 2 : 1;
}
GPUSEG_HD constexpr int tap_count(LayerKind kind) { return kernel_side(kind) * square(kernel_side(kind)); }

struct Layer {
  LayerKind kind;
  int input, skip;      // tensors
  int inputs, outputs;  // channels
  int level;            // how many times its output is halved from tensor 0
};

struct Architecture {
  int classes;
  std::array<float, kRamps + 1> knots;
  std::vector<Layer> layers;
};

struct LayerParameters {
  std::vector<float> scale, bias;
  std::span<const u8> weights;  // part of the file
};

struct Model {
  Architecture architecture;
  std::vector<LayerParameters> parameters;  // for each layer
};

/// The result refers to `file`. Throws std::invalid_argument if that is malformed.
Model parse_model(std::span<const u8> file);

}  // namespace gpuseg::nn
