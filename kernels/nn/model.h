// The layers of a quantised U-Net, and the file format that stores them. All numbers are little-endian.
//
//   The header   "GSNN"; i32 version, 1; i32 classes; f32 knots[5], rising; i32 number of layers
//   Each layer   i32 kind; i32 input tensor; i32 skip tensor, or −1; i32 inputs; i32 outputs;
//                f32 scale[outputs]; f32 bias[outputs]; i8 weights[outputs][kz][ky][kx][inputs], in ±127
//
// Numbers of channels are multiples of 32, or of 16 for the last layer's outputs. Activations are 0 to 127.
//
// Tensor 0 has half the image's size along each axis. At voxel p, its channel 4·corner + r encodes image
// voxel 2p + (dx, dy, dz), where corner = 4·dz + 2·dy + dx. The channel rises from 0 to 127 as that voxel's
// value goes from knots[r] to knots[r + 1]. Layer i computes tensor i + 1 as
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
inline constexpr int kLogitSteps = 8;  // A logit is stored multiplied by this number.
inline constexpr int kNoSkip = -1;

enum class LayerKind {
  kPointwise,  // The kernel is 1×1×1.
  kWindow,     // The kernel is 3×3×3, and is applied as a cross-correlation with zero padding.
  kDown,       // The kernel is 2×2×2, and has a stride of 2.
  kUp,         // The kernel is 1×1×1, and follows nearest-neighbour upsampling by 2.
};

GPUSEG_HD constexpr int kernel_side(LayerKind kind) {
  return kind == LayerKind::kWindow ? 3 : kind == LayerKind::kDown ? 2 : 1;
}
GPUSEG_HD constexpr int tap_count(LayerKind kind) { return kernel_side(kind) * square(kernel_side(kind)); }

struct Layer {
  LayerKind kind;
  int input, skip;  // The layer convolves the tensor with index `input`, and adds the one with index `skip`.
  int inputs, outputs;  // The layer has these numbers of input and output channels.
  int level;            // The output's grid is that of tensor 0, halved this many times.
};

struct Architecture {
  int classes;
  std::array<float, kRamps + 1> knots;
  std::vector<Layer> layers;
};

struct LayerParameters {
  std::vector<float> scale, bias;
  std::span<const u8> weights;  // The weights point into the file's bytes, and are not copied.
};

struct ParsedUnet {
  Architecture architecture;
  std::vector<LayerParameters> parameters;  // There is one entry for each layer.
};

/// Parses a U-Net's file. The result points into `file`, which must outlive it. Throws std::invalid_argument
/// if the file is malformed.
ParsedUnet parse_model(std::span<const u8> file);

}  // namespace gpuseg::nn
