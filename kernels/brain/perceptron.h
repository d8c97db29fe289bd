// The perceptron in integers, with 16-bit weights and 8-bit activations, so that every processor computes the
// same result.
//
// A voxel's activations in a layer share one exponent, chosen so that the largest fills its byte (block
// floating point). So any stored model is quantised as it is, without calibration. A layer's sums are in
// units of 2^exponent, where the exponent is that of its inputs.
#pragma once

#include "kernels/brain/classify.h"

namespace gpuseg::perceptron {

/// This is the largest weight that can be split into 256·high + low, where both parts are signed bytes.
inline constexpr int kMaxWeight = 127 * 256 + 127;

struct QuantisedLayer {
  int inputs = 0, units = 0;
  std::vector<i16> weights;  // The weights are indexed as [unit][input].
  /// The biases are in units of 2^min_exponent. No voxel's exponent may be smaller, so a bias is only ever
  /// shifted right and cannot overflow.
  std::vector<int> biases;
  int min_exponent = 0;

  [[nodiscard]] int weight(int unit, int input) const {
    return input < inputs ? weights[unit * inputs + input] : 0;
  }
};

struct Quantised {
  /// Only the inputs that vary between voxels are listed. The constant ones are folded into the first layer's
  /// biases.
  std::vector<Input> inputs;
  QuantisedLayer layers[Perceptron::kLayers];
  /// This factor turns a sum of the last layer into log odds, when the sum's exponent is that layer's
  /// `min_exponent`.
  float score_scale = 0;
};

Quantised quantise(const Perceptron& perceptron, std::span<const Input> inputs);

/// Returns the exponent at which a voxel's largest activation fits in a byte, but at least `min_exponent`.
/// The layer's sums have the exponent `exponent`, and `largest` is the greatest of them, or 0 if all are
/// negative.
GPUSEG_HD int next_exponent(int exponent, int largest, int min_exponent) {
  // The number of bits is read from a float's exponent, since not every CPU can count leading zeros in
  // vectors.
  const int bits = static_cast<int>(bits_as<u32>(static_cast<float>(largest)) >> 23) - 126;
  return max(exponent + max(bits - 8, 0), min_exponent);
}

/// Returns the right shift that takes a number from exponent `from` to exponent `to`. The shift is capped at
/// 30, where the number has lost all its bits.
GPUSEG_HD int shift_between(int from, int to) { return min(to - from, 30); }

/// Returns `sum` divided by 2^shift, rounded to the nearest integer.
GPUSEG_HD int rounded(int sum, int shift) { return (sum + (1 << shift >> 1)) >> shift; }

/// Packs a class's sum and its index into one key. The highest key belongs to the class with the highest
/// score, and the first class wins a tie.
GPUSEG_HD int class_key(int sum, int which) { return (sum & -kMaxClasses) | (kMaxClasses - 1 - which); }
GPUSEG_HD int class_of_key(int key) { return kMaxClasses - 1 - (key & (kMaxClasses - 1)); }

GPUSEG_HD float score_of(int sum, int shift, float scale) {
  return static_cast<float>(sum & -kMaxClasses) * scale * static_cast<float>(1 << shift);
}

void apply_on_cpu(Executor& executor, const Quantised& quantised, const ClassifyJob& job);
void apply_on_gpu(const Stream& stream, Executor& executor, const Quantised& quantised,
                  const ClassifyJob& classify);

}  // namespace gpuseg::perceptron
