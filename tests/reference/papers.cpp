#include <cmath>

#include "tests/reference/reference.h"

namespace reference {
namespace {

Grid<double> filter_along(const Grid<double>& in, const std::vector<double>& taps, int dx, int dy, int dz) {
  auto out = Grid<double>::like(in);
  const int radius = static_cast<int>(taps.size()) - 1;
  in.each([&](int x, int y, int z) {
    double sum = 0;
    for (int d = -radius; d <= radius; ++d)
      sum += taps[std::abs(d)] * in.near(x + d * dx, y + d * dy, z + d * dz);
    out(x, y, z) = sum;
  });
  return out;
}

/// Returns the midpoint (c₁ + c₂)/2 of the mean intensities inside and outside (Eqs 8, 9 and 11), rounded
/// down to an integer and then raised by ½.
double middle_level(const Bytes& image, const Bytes& inside) {
  std::array<double, 2> sum{};
  std::array<double, 2> count{};
  image.each([&](int x, int y, int z) {
    sum[inside(x, y, z)] += image(x, y, z);
    ++count[inside(x, y, z)];
  });
  const auto mean = [&](int side) {
    return count[side] > 0 ? sum[side] / count[side] : sum[1 - side] / count[1 - side];
  };
  return std::floor((mean(0) + mean(1)) / 2) + 0.5;
}

/// These are the weights W with which a PCNN's neuron is coupled to its neighbours (Eq. 21).
constexpr double kCoupling[3][3] = {{0.07, 0.1, 0.07}, {0.1, 0, 0.1}, {0.07, 0.1, 0.07}};

double coupled(const Grid<double>& values, int x, int y) {
  double sum = 0;
  for (int j = -1; j <= 1; ++j) {
    for (int i = -1; i <= 1; ++i) sum += kCoupling[j + 1][i + 1] * values.near(x + i, y + j, 0);
  }
  return sum;
}

double variation(const Grid<double>& xi, int x, int y) {
  double sum = 0;
  for (int j = -1; j <= 1; ++j) {
    for (int i = -1; i <= 1; ++i) sum += std::abs(xi(x, y, 0) - xi.near(x + i, y + j, 0));
  }
  return sum;
}

struct ClusteredWindow {
  std::array<double, 27> intensities{};
  std::array<int, 27> cluster{};
  int size = 0;

  void assign(const std::array<double, 3>& centres) {
    for (int i = 0; i < size; ++i) {
      cluster[i] = 0;
      for (int c = 1; c < 3; ++c) {
        if (std::abs(intensities[i] - centres[c]) < std::abs(intensities[i] - centres[cluster[i]]))
          cluster[i] = c;
      }
    }
  }
  /// Returns the mean of f(intensity) over cluster `c`, or `otherwise` if the cluster is empty.
  template <class F>
  [[nodiscard]] double mean(int c, const F& f, double otherwise = 0) const {
    double sum = 0;
    int count = 0;
    for (int i = 0; i < size; ++i) {
      if (cluster[i] != c) continue;
      sum += f(intensities[i]);
      ++count;
    }
    return count > 0 ? sum / count : otherwise;
  }
  [[nodiscard]] double entropy(int c) const {
    const double mu = mean(c, [](double intensity) { return intensity; });
    const double variance = mean(c, [&](double intensity) { return (intensity - mu) * (intensity - mu); });
    std::array<double, 27> density{};
    double total = 0;
    for (int i = 0; i < size; ++i) {
      if (cluster[i] != c) continue;
      density[i] =
          variance > 0 ? std::exp(-(intensities[i] - mu) * (intensities[i] - mu) / (2 * variance)) : 1;
      total += density[i];
    }
    double bits = 0;
    for (int i = 0; i < size; ++i) {
      if (cluster[i] == c) bits -= density[i] / total * std::log2(density[i] / total);
    }
    return bits;
  }
};

}  // namespace

Grid<double> filter(const Grid<double>& in, const std::vector<double>& taps) {
  return filter_along(filter_along(filter_along(in, taps, 1, 0, 0), taps, 0, 1, 0), taps, 0, 0, 1);
}

std::vector<double> gaussian_taps(double sigma, int radius) {
  std::vector<double> taps;
  double total = -1;
  for (int d = 0; d <= radius; ++d) total += 2 * taps.emplace_back(std::exp(-d * d / (2 * sigma * sigma)));
  for (double& tap : taps) tap /= total;
  return taps;
}

LevelSet gfrls(const Bytes& image, const Bytes& start, double alpha, int max_iterations) {
  LevelSet state{start, 0};
  // The grid of signs has a border of one voxel, in which the nearest voxel's sign repeats.
  Grid<double> binary(image.nx + 2, image.ny + 2, image.nz + 2);
  for (bool changed = true; changed && state.iterations < max_iterations; ++state.iterations) {
    const double level = middle_level(image, state.inside);
    double largest = 0;
    for (const std::uint8_t intensity : image.values)
      largest = std::max(largest, std::abs(intensity - level));
    binary.each(
        [&](int x, int y, int z) { binary(x, y, z) = state.inside.near(x - 1, y - 1, z - 1) != 0 ? 1 : -1; });
    const Grid<double> phi = filter(binary, {6.0 / 16, 4.0 / 16, 1.0 / 16});
    changed = false;
    image.each([&](int x, int y, int z) {
      const auto at = [&](int dx, int dy, int dz) { return phi(x + 1 + dx, y + 1 + dy, z + 1 + dz); };
      const double gx = (at(1, 0, 0) - at(-1, 0, 0)) / 2;
      const double gy = (at(0, 1, 0) - at(0, -1, 0)) / 2;
      const double gz = (at(0, 0, 1) - at(0, 0, -1)) / 2;
      const double spf = (image(x, y, z) - level) / largest;
      const std::uint8_t inside =
          at(0, 0, 0) + alpha * spf * std::sqrt(gx * gx + gy * gy + gz * gz) > 0 ? 1 : 0;
      changed = changed || inside != state.inside(x, y, z);
      state.inside(x, y, z) = inside;
    });
  }
  return state;
}

Bytes pcnn(const Bytes& stimulus, const Pcnn& p) {
  auto out = Bytes::like(stimulus);
  const double keep_f = std::exp(-p.alpha_f);
  const double keep_l = std::exp(-p.alpha_l);
  const double keep_theta = std::exp(-p.alpha_theta);
  for (int z = 0; z < stimulus.nz; ++z) {
    // This grid holds each neuron's output Y, divided by the number of levels k.
    Grid<double> pulse(stimulus.nx, stimulus.ny, 1);
    Grid<double> f = pulse;
    Grid<double> l = pulse;
    Grid<double> theta = pulse;
    Grid<double> xi = pulse;
    for (int n = 0; n < p.iterations; ++n) {
      double peak = 1e-6;
      xi.each([&](int x, int y, int) {
        const double input = coupled(pulse, x, y);
        f(x, y, 0) = keep_f * f(x, y, 0) + stimulus(x, y, z) / 255.0 + p.v_f * input;
        l(x, y, 0) = keep_l * l(x, y, 0) + p.v_l * input;
        theta(x, y, 0) = keep_theta * theta(x, y, 0) + p.v_theta * pulse(x, y, 0);
        xi(x, y, 0) = f(x, y, 0) * (1 + p.beta * l(x, y, 0)) - theta(x, y, 0);
        peak = std::max(peak, xi(x, y, 0));
      });
      xi.each([&](int x, int y, int) {
        const double activity =
            variation(xi, x, y) > p.variation_limit * peak ? coupled(xi, x, y) / 0.68 : xi(x, y, 0);
        const double level = std::clamp<double>(std::ceil(p.k * activity / peak - 1e-4), 1, p.k);
        pulse(x, y, 0) = level / p.k;
        out(x, y, z) = static_cast<std::uint8_t>(level);
      });
    }
  }
  return out;
}

std::array<Grid<double>, 3> spatial_entropy(const Bytes& image, std::array<double, 3> centres) {
  std::array<Grid<double>, 3> out{Grid<double>::like(image), Grid<double>::like(image),
                                  Grid<double>::like(image)};
  image.each([&](int x, int y, int z) {
    if (image(x, y, z) == 0) return;
    ClusteredWindow window;
    for (int i = 0; i < 27; ++i) {
      const std::array<int, 3> at{x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 - 1};
      if (image.has(at[0], at[1], at[2]) && image(at[0], at[1], at[2]) != 0)
        window.intensities[window.size++] = image(at[0], at[1], at[2]);
    }
    std::array<double, 3> moving = centres;
    for (int update = 0; update < 2; ++update) {
      window.assign(moving);
      for (int c = 0; c < 3; ++c)
        moving[c] = std::rint(window.mean(
            c, [](double intensity) { return intensity; }, moving[c]));
    }
    window.assign(moving);
    for (int c = 0; c < 3; ++c) out[c](x, y, z) = window.entropy(c);
  });
  return out;
}

std::vector<double> perceptron(const std::vector<std::vector<std::vector<double>>>& layers,
                               std::vector<double> inputs) {
  for (const auto& layer : layers) {
    std::vector<double> units = layer.back();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (std::size_t j = 0; j < units.size(); ++j) units[j] += layer[i][j] * inputs[i];
    }
    for (double& unit : units) unit = &layer == &layers.back() ? unit : std::max(unit, 0.0);
    inputs = std::move(units);
  }
  return inputs;
}

}  // namespace reference
