// The entropies of one window, shared by the CUDA kernel and the CPU loop. There is no branch, so that
// neighbouring voxels run in step in a warp or a vector.
#pragma once

#include "kernels/core/exact_math.h"
#include "kernels/entropy/entropy.h"

namespace gpuseg::entropy {

/// k-means iterations before the final assignment.
inline constexpr int kCentreUpdates = 2;

/// The count, sum and sum of squares of integer intensities. They stay below 2²⁴, so are exact in floats.
struct Moments {
  float count = 0, sum = 0, squares = 0;

  GPUSEG_HD Moments operator-(const Moments& o) const {
    return {count - o.count, sum - o.sum, squares - o.squares};
  }
};

template <class Window>
GPUSEG_HD Moments moments_above(const Window& window, float bound) {
  Moments m;
  GPUSEG_UNROLL
  for (int i = 0; i < kWindowVoxels; ++i) {
    const float intensity = window(i);
    const float counted = intensity > bound ? intensity : 0.0F;
    m.count += intensity > bound ? 1.0F : 0.0F;
    m.sum += counted;
    m.squares = fmaf(counted, counted, m.squares);
  }
  return m;
}

/// In one dimension k-means splits at two bounds, halfway between the centres. A tie goes to the darker.
struct Clusters {
  float low_bound = 0, high_bound = 0;
  Moments dark, middle, bright;

  template <class T>
  GPUSEG_HD T pick(float intensity, T if_dark, T if_middle, T if_bright) const {
    const T lower = intensity > low_bound ? if_middle : if_dark;
    return intensity > high_bound ? if_bright : lower;
  }
};

/// Centres are whole intensities, which makes every assignment exact. An empty cluster keeps its centre.
GPUSEG_HD float moved_centre(const Moments& cluster, float centre) {
  const float mean = rintf(cluster.sum / max(cluster.count, 1.0F));
  return cluster.count > 0 ? mean : centre;
}

template <class Window>
GPUSEG_HD Clusters k_means(const Window& window, Float3 centres) {
  const Moments all = moments_above(window, 0);
  Clusters c;
  GPUSEG_UNROLL
  for (int pass = 0; pass <= kCentreUpdates; ++pass) {
    c.low_bound = (centres.x + centres.y) / 2;
    c.high_bound = (centres.y + centres.z) / 2;
    const Moments not_dark = moments_above(window, c.low_bound);
    c.bright = moments_above(window, c.high_bound);
    c.middle = not_dark - c.bright;
    c.dark = all - not_dark;
    centres = {moved_centre(c.dark, centres.x), moved_centre(c.middle, centres.y),
               moved_centre(c.bright, centres.z)};
  }
  return c;
}

/// With densities wᵢ = 2^aᵢ and Z = Σwᵢ, −Σ pᵢ log₂ pᵢ = log₂ Z − Σ wᵢaᵢ / Z: one logarithm for the cluster.
struct Density {
  float mean;
  float exponent_scale;  // aᵢ = exponent_scale·(intensity − mean)²; 0 if σ = 0, which gives equal pᵢ
  float total = 0;
  float weighted = 0;

  GPUSEG_HD explicit Density(const Moments& m) : mean(m.sum / max(m.count, 1.0F)) {
    // n²σ² can pass 2²⁴, where floats are no longer exact.
    const auto sum = static_cast<int>(m.sum);
    const auto spread =
        static_cast<float>(static_cast<int>(m.count) * static_cast<int>(m.squares) - sum * sum);
    const float inverse = -0.5F * kLog2E * square(m.count) / max(spread, 1.0F);
    exponent_scale = spread > 0 ? inverse : 0.0F;
  }
  GPUSEG_HD void add(bool member, float density, float exponent) {
    const float counted = member ? density : 0.0F;
    total += counted;
    weighted = fmaf(counted, exponent, weighted);
  }
  /// The entropy, in units of 1/kEntropyStepsPerBit bits.
  GPUSEG_HD int steps() const {
    const float z = total > 0 ? total : 1.0F;  // an empty cluster has no entropy
    return nearest_int(kEntropyStepsPerBit * (exact_log2(z) - weighted / z));
  }
};

/// `window(i)` is the intensity at window_step(i).
template <class Window>
GPUSEG_HD Int3 window_entropies(const Window& window, Float3 centres) {
  const Clusters c = k_means(window, centres);
  Density dark(c.dark);
  Density middle(c.middle);
  Density bright(c.bright);
  GPUSEG_UNROLL
  for (int i = 0; i < kWindowVoxels; ++i) {
    const float intensity = window(i);
    const float exponent =
        c.pick(intensity, dark.exponent_scale, middle.exponent_scale, bright.exponent_scale) *
        square(intensity - c.pick(intensity, dark.mean, middle.mean, bright.mean));
    const float power = exact_exp2(exponent);
    const float density = intensity > 0 ? power : 0.0F;
    dark.add(intensity <= c.low_bound, density, exponent);
    middle.add(intensity > c.low_bound, intensity > c.high_bound ? 0.0F : density, exponent);
    bright.add(intensity > c.high_bound, density, exponent);
  }
  return Int3{dark.steps(), middle.steps(), bright.steps()} * (window(kWindowCentre) > 0 ? 1 : 0);
}

}  // namespace gpuseg::entropy
