// One layer of a U-Net as a matrix product: each voxel and channel of the output is a sum over the kernel's
// taps and the input channels. This file has the formulas that the CPU and the GPU share.
#pragma once

#include "kernels/core/divisor.h"
#include "kernels/nn/packing.h"

namespace gpuseg::nn {

/// The input voxels that the convolution kernel covers for one output voxel.
struct InputWindow {
  int first;   // The kernel's first tap reads the voxel with this index, which may lie beyond the grid.
  u32 inside;  // Bit t is set if tap t of the kernel lies on the grid.
};

/// Finds the input voxels that an output voxel is computed from.
struct WindowAt {
  LayerKind kind;
  Int3 size;  // This is the size of the input tensor's grid.

  GPUSEG_HD InputWindow operator()(Int3 p) const {
    if (kind == LayerKind::kWindow) {
      // The mask of the 27 taps is the product of three masks, one for each axis. The bits of an axis's mask
      // are as far apart as that axis's taps.
      const auto along = [](int at, int side, int step) {
        return (at > 0 ? 1U : 0U) | 1U << step | (at + 1 < side ? 1U << 2 * step : 0U);
      };
      return {index_of(p - all_axes(1)),
              along(p.x, size.x, 1) * along(p.y, size.y, 3) * along(p.z, size.z, 9)};
    }
    if (kind == LayerKind::kUp) p = {p.x >> 1, p.y >> 1, p.z >> 1};
    return {index_of(kind == LayerKind::kDown ? p * 2 : p), ~0U};
  }
  GPUSEG_HD int index_of(Int3 p) const { return (p.z * size.y + p.y) * size.x + p.x; }
};

struct Convolution {
  WindowAt window;
  GridIndex outputs;
  int input_voxels, output_voxels;
  int input_blocks, output_blocks;
  const Tile* tiles;  // The layer's parameters are packed in the TileOrder of the processor that runs it.
  const ChannelBlock* input;
  /// This tensor is added to the output. It is null if the layer has no skip connection.
  const ChannelBlock* skip;
  ChannelBlock* output;
};

/// Converts a sum of products to an activation: clamp(rint(sum·scale + bias) + skip, 0, 127). Adding 1.5·2²³
/// leaves the rounded value in a float's low bits. Values too large for that are still clamped to the correct
/// end of the range.
GPUSEG_HD u8 requantise(int sum, float scale, float bias, int skip) {
  constexpr float kRounder = 12582912.0F;
  constexpr int kZero = 0x4B400000;  // This is the bit pattern of kRounder.
  const int rounded = bits_as<int>(fmaf(static_cast<float>(sum), scale, bias) + kRounder);
  return static_cast<u8>(clamp(rounded + skip, kZero, kZero + kMaxActivation));
}

void convolve_on_cpu(Executor& executor, const Convolution& job);
/// Queues one layer's convolution on the stream, and returns without waiting for it.
void convolve_on_gpu(const Stream& stream, const Convolution& job);

}  // namespace gpuseg::nn
