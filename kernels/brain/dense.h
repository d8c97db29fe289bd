// The perceptron's dense (fully connected) layers on the CPU, in floats, for training. Activations are
// stored with one row for each unit and one vector lane for each voxel.
#pragma once

#include "kernels/brain/classify.h"

namespace gpuseg::dense {

inline constexpr int kLanes = 32;
/// The product computes this many rows together, which gives enough independent sums to hide the latency of a
/// fused multiply-add.
inline constexpr int kRowsAtOnce = 4;

/// A matrix with any strides between its rows and its columns, so that it can also be read transposed.
struct StridedMatrix {
  const float* data;
  i64 row_step, column_step;
};

/// Multiplies `a` by `b`, and calls finish(m, lane, start(m, lane) + Σₖ a[m][k]·b[k][lane]) for each entry of
/// the product. The number of rows is rounded up to a multiple of kRowsAtOnce.
template <class Start, class Finish>
void multiply(StridedMatrix a, int rows, int depth, const float* b, i64 pitch, const Start& start,
              const Finish& finish) {
  for (int m = 0; m < rows; m += kRowsAtOnce) {
    float sums[kRowsAtOnce][kLanes];
    GPUSEG_UNROLL
    for (int r = 0; r < kRowsAtOnce; ++r) {
      for (int lane = 0; lane < kLanes; ++lane) sums[r][lane] = start(m + r, lane);
    }
    for (int k = 0; k < depth; ++k) {
      GPUSEG_UNROLL
      for (int r = 0; r < kRowsAtOnce; ++r) {
        const float weight = a.data[(m + r) * a.row_step + k * a.column_step];
        for (int lane = 0; lane < kLanes; ++lane)
          sums[r][lane] = fmaf(weight, b[k * pitch + lane], sums[r][lane]);
      }
    }
    GPUSEG_UNROLL
    for (int r = 0; r < kRowsAtOnce; ++r) {
      GPUSEG_INDEPENDENT
      for (int lane = 0; lane < kLanes; ++lane) finish(m + r, lane, sums[r][lane]);
    }
  }
}

/// Transposes a matrix of kLanes × kLanes floats, in pieces of 4×4.
inline void transpose(const float* from, float* to) {
  using Four [[gnu::vector_size(16)]] = float;
  constexpr i64 kPitch = kLanes / 4;
  for (i64 row = 0; row < kPitch; ++row) {
    for (i64 column = 0; column < kPitch; ++column) {
      const Four* in = reinterpret_cast<const Four*>(from) + row * kLanes + column;
      Four* out = reinterpret_cast<Four*>(to) + column * kLanes + row;
      const auto low = [](Four a, Four b) -> Four { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
      const auto high = [](Four a, Four b) -> Four { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
      const Four pairs[] = {low(in[0], in[2 * kPitch]), low(in[kPitch], in[3 * kPitch]),
                            high(in[0], in[2 * kPitch]), high(in[kPitch], in[3 * kPitch])};
      out[0] = low(pairs[0], pairs[1]);
      out[kPitch] = high(pairs[0], pairs[1]);
      out[2 * kPitch] = low(pairs[2], pairs[3]);
      out[3 * kPitch] = high(pairs[2], pairs[3]);
    }
  }
}

/// Holds the inputs of each layer, followed by the class scores. Each layer has spare rows, one of which
/// training fills with ones for the biases.
struct Activations {
  alignas(64) float units[Perceptron::kLayers + 1][kMaxInputs + kRowsAtOnce][kLanes];
};

inline void forward(const float* weights, int inputs, int classes, Activations& act) {
  for (int l = 0; l < Perceptron::kLayers; ++l) {
    const Perceptron::Layer layer = Perceptron::layer(l, inputs);
    const bool last = l + 1 == Perceptron::kLayers;
    const float* biases = weights + layer.start + i64{layer.inputs} * layer.width;
    auto& out = act.units[l + 1];
    const auto run = [&](auto activate) {
      multiply(
          {weights + layer.start, 1, layer.width}, last ? classes : layer.width, layer.inputs,
          act.units[l][0], kLanes, [&](int unit, int) { return biases[unit]; },
          [&](int unit, int lane, float sum) { out[unit][lane] = activate(sum); });
    };
    if (last) {
      run([](float sum) { return sum; });
    } else {
      run([](float sum) { return max(sum, 0.0F); });
    }
  }
}

}  // namespace gpuseg::dense
