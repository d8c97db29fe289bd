// A smooth random field: a sum of plane waves, evaluated a row at a time.
#pragma once

#include <numbers>

#include "host/phantom/phantom.h"
#include "kernels/core/random.h"

namespace gpuseg::phantom {

/// A random field of variance 1, made as a sum of plane waves. Each wave's sine and cosine along x are
/// tabulated, so a voxel costs no trigonometry.
class Waves {
 public:
  /// Draws `count` waves of random direction and phase, with wavelengths from `shortest` to `longest` mm.
  Waves(const Lattice& grid, Random& random, int count, float shortest, float longest)
      : grid_(grid), width_(grid.size.x) {
    constexpr float kTurn = 2 * std::numbers::pi_v<float>;
    for (int i = 0; i < count; ++i) {
      const Float3 direction = random.direction();
      const float wavelength = random.uniform(shortest, longest);
      Wave& wave =
          waves_.emplace_back(Wave{direction * (kTurn / wavelength), random.uniform(0, kTurn), {}, {}});
      for (int x = 0; x < width_; ++x) {
        const double phase = wave.k.x * grid.place_of({x, 0, 0}).x;
        wave.cosines.push_back(static_cast<float>(std::cos(phase)));
        wave.sines.push_back(static_cast<float>(std::sin(phase)));
      }
    }
  }

  [[nodiscard]] std::vector<float> row(int y, int z) const {
    return sum(y, z, 0, [](Float3) { return 1.0F; });
  }

  /// Returns, for each voxel of a row, the approximate distance in mm to where the field is 0, which is
  /// |f| / |∇f|.
  [[nodiscard]] std::vector<float> distances(int y, int z) const {
    std::vector<float> values = row(y, z);
    // This fraction of a wave vector's squared length is added to the squared gradient, so that the distance
    // stays finite where the gradient vanishes.
    constexpr float kRegulariser = 0.02F;
    std::vector<float> gradient_squared(width_, kRegulariser * dot(waves_[0].k, waves_[0].k));
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<float> derivative =
          sum(y, z, std::numbers::pi / 2, [&](Float3 k) { return k[axis]; });
      for (int x = 0; x < width_; ++x) gradient_squared[x] += square(derivative[x]);
    }
    for (int x = 0; x < width_; ++x) values[x] = fabsf(values[x]) / sqrtf(gradient_squared[x]);
    return values;
  }

 private:
  struct Wave {
    Float3 k;  // The wave vector is in radians per mm.
    float phase;
    std::vector<float> cosines, sines;
  };

  /// Returns √(2/n) Σ gain(k) cos(k·p + phase + shift) at each voxel p of a row, summed over the n waves.
  template <class Gain>
  [[nodiscard]] std::vector<float> sum(int y, int z, double shift, const Gain& gain) const {
    std::vector<float> values(width_);
    const Float3 place = grid_.place_of({0, y, z});
    for (const Wave& wave : waves_) {
      const double phase = wave.k.y * place.y + wave.k.z * place.z + wave.phase + shift;
      const float amplitude = gain(wave.k) * sqrtf(2.0F / static_cast<float>(waves_.size()));
      const float c = amplitude * static_cast<float>(std::cos(phase));
      const float s = amplitude * static_cast<float>(std::sin(phase));
      for (int x = 0; x < width_; ++x) values[x] += c * wave.cosines[x] - s * wave.sines[x];
    }
    return values;
  }

  Lattice grid_;
  int width_;
  std::vector<Wave> waves_;
};

}  // namespace gpuseg::phantom
