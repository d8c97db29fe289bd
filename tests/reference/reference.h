// The papers' equations in plain, dense, scalar, double-precision loops. This code shares nothing with
// kernels/. The CPU and GPU kernels are tested against it, and the benchmarks time it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace reference {

template <class T>
struct Grid {
  int nx, ny, nz;
  std::vector<T> values;

  Grid(int x, int y, int z, const T& fill = {})
      : nx(x), ny(y), nz(z), values(static_cast<std::size_t>(x) * y * z, fill) {}
  template <class Other>
  static Grid like(const Grid<Other>& other) {
    return {other.nx, other.ny, other.nz};
  }

  [[nodiscard]] bool has(int x, int y, int z) const {
    return x >= 0 && y >= 0 && z >= 0 && x < nx && y < ny && z < nz;
  }
  T& operator()(int x, int y, int z) { return values[(static_cast<std::size_t>(z) * ny + y) * nx + x]; }
  const T& operator()(int x, int y, int z) const {
    return values[(static_cast<std::size_t>(z) * ny + y) * nx + x];
  }
  /// Returns the value at a position, or that of the nearest voxel if the position lies beyond the grid.
  [[nodiscard]] T near(int x, int y, int z) const {
    return (*this)(std::clamp(x, 0, nx - 1), std::clamp(y, 0, ny - 1), std::clamp(z, 0, nz - 1));
  }

  template <class Visit>
  void each(const Visit& visit) const {
    for (int z = 0; z < nz; ++z) {
      for (int y = 0; y < ny; ++y) {
        for (int x = 0; x < nx; ++x) visit(x, y, z);
      }
    }
  }
};

using Bytes = Grid<std::uint8_t>;

/// Filters a grid along each axis with a symmetric kernel, whose `taps` run from the centre outwards.
Grid<double> filter(const Grid<double>& in, const std::vector<double>& taps);
std::vector<double> gaussian_taps(double sigma, int radius);

struct LevelSet {
  Bytes inside;
  int iterations;
};
LevelSet gfrls(const Bytes& image, const Bytes& start, double alpha, int max_iterations);

struct Pcnn {
  double alpha_f = 0.7, alpha_l = 1, alpha_theta = 1;
  double v_f = 0.1, v_l = 1, v_theta = 0.2;
  double beta = 0.2;
  int k = 8;
  int iterations = 6;
  double variation_limit = 1e30;
};
Bytes pcnn(const Bytes& stimulus, const Pcnn& parameters);

/// Returns each voxel's three entropies in bits, the darkest cluster's first. Voxels of intensity 0 are
/// outside the mask.
std::array<Grid<double>, 3> spatial_entropy(const Bytes& image, std::array<double, 3> centres);

/// Returns a perceptron's class scores. Each of `layers` holds a row of weights for each input, and then a
/// row of biases.
std::vector<double> perceptron(const std::vector<std::vector<std::vector<double>>>& layers,
                               std::vector<double> inputs);

/// Labels the mask's 6-connected components, numbered from 1 in the order of their first voxels.
Grid<int> components(const Bytes& mask);
/// Dilates a mask `radius` times, alternating between the 6 and the 18 nearest neighbours.
Bytes dilate(Bytes mask, int radius);

}  // namespace reference
