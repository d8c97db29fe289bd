#include "tests/reference/network.h"

#include <cmath>
#include <numeric>

namespace reference {
namespace {

Tensor encode(const std::array<float, 5>& knots, const Grid<float>& image) {
  Tensor tensor(image.nx / 2, image.ny / 2, image.nz / 2, std::vector<std::uint8_t>(32));
  image.each([&](int x, int y, int z) {
    if (std::isnan(image(x, y, z))) return;
    for (int r = 0; r < 4; ++r) {
      const float share = std::clamp((image(x, y, z) - knots[r]) / (knots[r + 1] - knots[r]), 0.0F, 1.0F);
      tensor(x / 2, y / 2, z / 2)[((z % 2 * 2 + y % 2) * 2 + x % 2) * 4 + r] =
          static_cast<std::uint8_t>(std::rint(127 * share));
    }
  });
  return tensor;
}

int sum_of_products(const NetworkLayer& layer, const Tensor& in, int x, int y, int z, int output) {
  const auto source = [&](int at, int tap) {
    if (layer.kind == NetworkLayer::kWindow) return at + tap - 1;
    if (layer.kind == NetworkLayer::kDown) return 2 * at + tap;
    return layer.kind == NetworkLayer::kUp ? at / 2 : at;
  };
  const int side = layer.side();
  const int taps = side * side * side;
  int sum = 0;
  for (int tap = 0; tap < taps; ++tap) {
    const int from_x = source(x, tap % side);
    const int from_y = source(y, tap / side % side);
    const int from_z = source(z, tap / side / side);
    if (!in.has(from_x, from_y, from_z)) continue;
    const std::vector<std::uint8_t>& voxel = in(from_x, from_y, from_z);
    const int first = (output * taps + tap) * layer.inputs;
    sum = std::inner_product(voxel.begin(), voxel.end(), layer.weights.begin() + first, sum);
  }
  return sum;
}

Tensor apply(const NetworkLayer& layer, const std::vector<Tensor>& tensors) {
  const Tensor& in = tensors[layer.input];
  const auto resized = [&](int side) {
    return layer.kind == NetworkLayer::kDown ? side / 2 : layer.kind == NetworkLayer::kUp ? 2 * side : side;
  };
  Tensor out(resized(in.nx), resized(in.ny), resized(in.nz));
  out.each([&](int x, int y, int z) {
    for (int c = 0; c < layer.outputs; ++c) {
      const auto sum = static_cast<float>(sum_of_products(layer, in, x, y, z, c));
      const double skip = layer.skip < 0 ? 0 : tensors[layer.skip](x, y, z)[c];
      const double value = std::rint(std::fma(sum, layer.scale[c], layer.bias[c])) + skip;
      out(x, y, z).push_back(static_cast<std::uint8_t>(std::clamp(value, 0.0, 127.0)));
    }
  });
  return out;
}

}  // namespace

Tensor last_tensor(const Unet& network, const Grid<float>& image) {
  std::vector<Tensor> tensors{encode(network.knots, image)};
  for (const NetworkLayer& layer : network.layers) tensors.push_back(apply(layer, tensors));
  return tensors.back();
}

std::vector<std::uint8_t> probabilities(const Unet& network, const Grid<float>& image) {
  const Tensor logits = last_tensor(network, image);
  std::vector<std::uint8_t> result;
  image.each([&](int x, int y, int z) {
    const int first = ((z % 2 * 2 + y % 2) * 2 + x % 2) * network.classes;
    std::array<double, 8> odds{};
    for (int k = 0; k < network.classes; ++k)
      odds[k] = std::exp(logits(x / 2, y / 2, z / 2)[first + k] / 8.0);
    const double total = std::accumulate(odds.begin(), odds.end(), 0.0);
    for (const double own : odds) result.push_back(static_cast<std::uint8_t>(std::rint(255 * own / total)));
  });
  return result;
}

}  // namespace reference
