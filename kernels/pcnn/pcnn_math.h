// One neuron's equations, shared by the CUDA kernel and the CPU loop.
#pragma once

#include "kernels/core/exact_math.h"
#include "kernels/pcnn/pcnn.h"

namespace gpuseg::neuron {

/// The least max ξ, so that a slice with no stimulus gives Y = 1.
inline constexpr float kMinPeak = 1e-6F;

/// In levels. Stimuli are whole numbers, so k·ξ/max ξ is often whole too, and rounding must not lift it a
/// level.
inline constexpr float kSlack = 1e-4F;

struct State {
  float feeding = 0;    // F
  float linking = 0;    // L
  float threshold = 0;  // θ
};

/// W∗v of Eq. 21; `at(dx, dy)` is a neighbour's value.
template <class At>
GPUSEG_HD float couple(const At& at) {
  return fmaf(0.07F, (at(-1, -1) + at(1, -1)) + (at(-1, 1) + at(1, 1)),
              0.1F * ((at(0, -1) + at(0, 1)) + (at(-1, 0) + at(1, 0))));
}
inline constexpr float kCouplingSum = 4 * 0.07F + 4 * 0.1F;

/// G of Eq. 20.
template <class At>
GPUSEG_HD float variation(const At& at) {
  float sum = 0;
  GPUSEG_UNROLL
  for (int i = 0; i < 9; ++i) {
    if (i != 4) sum += fabsf(at(0, 0) - at(i % 3 - 1, i / 3 - 1));
  }
  return sum;
}

/// The pulse generator of one slice in one iteration.
struct Generator {
  float levels;
  float levels_per_activity;
  float max_variation;

  /// Y of Eq. 20, from the ξ of a window.
  template <class At>
  GPUSEG_HD float fire(const At& xi) const {
    const float own = xi(0, 0);
    const float neighbours = couple(xi) * (1 / kCouplingSum);
    return clamp(ceilf(fmaf(variation(xi) > max_variation ? neighbours : own, levels_per_activity, -kSlack)),
                 1.0F, levels);
  }
};

/// The parameters as each step uses them. Outputs are fed back as Y/k, so the gains hold the 1/k.
struct Network {
  float feeding_kept, linking_kept, threshold_kept;
  float feeding_gain, linking_gain, threshold_gain;
  float linking_strength, levels, variation_limit;
  int iterations;

  static Network of(const PcnnParameters& p) {
    const auto k = static_cast<float>(p.levels);
    return {exact_exp(-p.feeding_decay),
            exact_exp(-p.linking_decay),
            exact_exp(-p.threshold_decay),
            p.feeding_gain / k,
            p.linking_gain / k,
            p.threshold_gain / k,
            p.linking_strength,
            k,
            p.variation_limit,
            p.iterations};
  }

  /// Eqs 14 to 17, from the last outputs of a window. Returns ξ = U − θ.
  template <class At>
  GPUSEG_HD float charge(State& state, int stimulus, const At& y) const {
    const float coupled = couple(y);
    state.feeding = fmaf(feeding_kept, state.feeding,
                         fmaf(feeding_gain, coupled, static_cast<float>(stimulus) * (1.0F / 255)));
    state.linking = fmaf(linking_kept, state.linking, linking_gain * coupled);
    state.threshold = fmaf(threshold_kept, state.threshold, threshold_gain * y(0, 0));
    return fmaf(state.feeding, fmaf(linking_strength, state.linking, 1.0F), -state.threshold);
  }

  /// `peak_bits` is max ξ as an integer: positive floats order as their bits do, and negative ones lose to 0.
  GPUSEG_HD Generator generator(int peak_bits) const {
    const float peak = max(bits_as<float>(peak_bits), kMinPeak);
    return {levels, levels / peak, variation_limit * peak};
  }
};

void run_on_cpu(Executor& executor, const Network& network, View<const u8> stimulus, View<u8> out);
void run_on_gpu(const Stream& stream, Executor& executor, const Network& network, View<const u8> stimulus,
                View<u8> out);

}  // namespace gpuseg::neuron
