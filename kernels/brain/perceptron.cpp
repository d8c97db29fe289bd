// Converts a perceptron's floating-point weights to the integers that inference uses.
#include "kernels/brain/perceptron.h"

#include <algorithm>

namespace gpuseg::perceptron {
namespace {

/// Biases are kept below this limit, so that adding products that sum to under 2³⁰ cannot overflow.
constexpr double kMaxBias = 1 << 29;

struct RealLayer {
  int inputs, units;
  std::vector<double> weights, biases;

  double& weight(int unit, int input) { return weights[unit * inputs + input]; }
};

RealLayer layer_of(const Perceptron& perceptron, int index) {
  const Perceptron::Layer shape = Perceptron::layer(index, perceptron.inputs);
  RealLayer layer{shape.inputs, shape.width, {}, {}};
  for (int unit = 0; unit < shape.width; ++unit) {
    for (int input = 0; input <= shape.inputs; ++input)
      (input < shape.inputs ? layer.weights : layer.biases)
          .push_back(perceptron.weights[shape.start + input * shape.width + unit]);
  }
  return layer;
}

/// Returns the first layer with the constant inputs folded into its biases. The remaining weights are scaled
/// to apply to an input's byte minus 128.
RealLayer without_constants(RealLayer all, std::span<const Input> inputs) {
  RealLayer layer{static_cast<int>(std::ranges::count_if(inputs, &Input::plane)), all.units, {}, all.biases};
  for (int unit = 0; unit < all.units; ++unit) {
    for (int i = 0; i < all.inputs; ++i) {
      if (inputs[i].plane != nullptr) {
        layer.weights.push_back(all.weight(unit, i) * input_of(129));
      } else {
        layer.biases[unit] += all.weight(unit, i) * input_of(static_cast<u8>(inputs[i].constant));
      }
    }
  }
  return layer;
}

/// Scales each unit so that its outgoing weights have length 1. A ReLU passes the scale on, so the perceptron
/// computes the same function, and a rounding error then matters equally in every unit.
void equalise(RealLayer& layer, RealLayer& next) {
  for (int unit = 0; unit < layer.units; ++unit) {
    double length = 0;
    for (int to = 0; to < next.units; ++to) length += square(next.weight(to, unit));
    length = std::sqrt(length);
    for (int to = 0; to < next.units && length > 0; ++to) next.weight(to, unit) /= length;
    for (int input = 0; input < layer.inputs; ++input) layer.weight(unit, input) *= length;
    layer.biases[unit] *= length;
  }
}

double largest(const std::vector<double>& values) {
  constexpr double kTiny = 1e-9;
  double most = kTiny;
  for (const double value : values) most = max(most, std::abs(value));
  return most;
}

/// Rounds a layer's weights and biases to integers. On entry `scale` is the factor from the layer's real
/// inputs to its integer inputs at exponent 0. On return it is the factor from its real sums to its integer
/// sums.
QuantisedLayer quantise(const RealLayer& real, bool is_first, double& scale) {
  double gain = kMaxWeight / largest(real.weights);
  if (is_first) gain = min(gain, kMaxBias / largest(real.biases));
  scale *= gain;
  QuantisedLayer layer{real.inputs, real.units, {}, {}, 0};
  while (!is_first && std::ldexp(largest(real.biases) * scale, -layer.min_exponent) > kMaxBias)
    ++layer.min_exponent;
  for (const double weight : real.weights)
    layer.weights.push_back(static_cast<i16>(std::lrint(weight * gain)));
  for (const double bias : real.biases)
    layer.biases.push_back(static_cast<int>(std::lrint(std::ldexp(bias * scale, -layer.min_exponent))));
  return layer;
}

}  // namespace

Quantised quantise(const Perceptron& perceptron, std::span<const Input> inputs) {
  RealLayer real[] = {without_constants(layer_of(perceptron, 0), inputs), layer_of(perceptron, 1),
                      layer_of(perceptron, 2)};
  equalise(real[1], real[2]);
  equalise(real[0], real[1]);
  Quantised quantised;
  std::ranges::copy_if(inputs, std::back_inserter(quantised.inputs), &Input::plane);
  double scale = 1;
  for (int l = 0; l < Perceptron::kLayers; ++l) quantised.layers[l] = quantise(real[l], l == 0, scale);
  quantised.score_scale =
      static_cast<float>(std::ldexp(1 / scale, quantised.layers[Perceptron::kLayers - 1].min_exponent));
  QuantisedLayer& first = quantised.layers[0];
  for (int unit = 0; unit < first.units; ++unit) {
    for (int input = 0; input < first.inputs; ++input) first.biases[unit] -= 128 * first.weight(unit, input);
  }
  return quantised;
}

}  // namespace gpuseg::perceptron
