// The equations of one neuron of the pulse-coupled neural network (PCNN), shared by the CUDA kernel and the
// CPU loop. Equation numbers are those of Wang et al. (2016).
#pragma once

#include "kernels/core/exact_math.h"
#include "kernels/pcnn/pcnn.h"

namespace gpuseg::neuron {

/// A slice's greatest activity ξ is raised to at least this value, so that a slice with no stimulus gives the
/// output Y = 1.
inline constexpr float kMaxActivityFloor = 1e-6F;

/// This fraction of an output level is subtracted before rounding up. Stimuli are integers, so k·ξ/max ξ is
/// often an integer too, and rounding error must not lift it to the next level.
inline constexpr float kRoundingTolerance = 1e-4F;

/// A neuron's state is its feeding input F, its linking input L and its threshold θ.
struct State {
  float feeding = 0;
  float linking = 0;
  float threshold = 0;
};

// The coupling kernel W weights a neuron's eight neighbours, roughly by the inverse of their distance.
inline constexpr float kNearestWeight = 0.1F;
inline constexpr float kDiagonalWeight = 0.07F;
inline constexpr float kCouplingSum = 4 * kDiagonalWeight + 4 * kNearestWeight;

/// Returns the sum of a neuron's eight neighbours, weighted by the coupling kernel W (Eq. 21). `at(dx, dy)`
/// gives a neighbour's value.
template <class At>
GPUSEG_HD float weighted_neighbours(const At& at) {
  return fmaf(kDiagonalWeight, (at(-1, -1) + at(1, -1)) + (at(-1, 1) + at(1, 1)),
              kNearestWeight * ((at(0, -1) + at(0, 1)) + (at(-1, 0) + at(1, 0))));
}

/// Returns a neuron's variation G (Eq. 20), which is the sum of its absolute differences from its eight
/// neighbours. The earlier neuron is always subtracted from the later one, so that a loop over several
/// neurons computes each difference once for both.
template <class At>
GPUSEG_HD float variation(const At& at) {
  float sum = fabsf(at(0, 0) - at(-1, -1));
  GPUSEG_UNROLL
  for (int i = 1; i < 9; ++i) {
    const float other = at(i % 3 - 1, i / 3 - 1);
    if (i != 4) sum += fabsf(i < 4 ? at(0, 0) - other : other - at(0, 0));
  }
  return sum;
}

/// Turns activities into output levels, for one slice in one iteration.
struct PulseGenerator {
  float levels;
  float levels_per_activity;
  float max_variation;

  /// Returns a neuron's output Y (Eq. 20) from the activities ξ in its 3×3 window.
  template <class At>
  GPUSEG_HD float fire(const At& xi) const {
    const float own = xi(0, 0);
    const float neighbours = weighted_neighbours(xi) * (1 / kCouplingSum);
    return clamp_number(ceilf(fmaf(variation(xi) > max_variation ? neighbours : own, levels_per_activity,
                                   -kRoundingTolerance)),
                        1.0F, levels);
  }
};

/// The PCNN's parameters in the form that each iteration uses. Outputs are fed back as Y/k, so the gains
/// include the factor 1/k.
struct Coefficients {
  float feeding_retention, linking_retention, threshold_retention;
  float feeding_gain, linking_gain, threshold_gain;
  float linking_strength, levels, variation_limit;
  int iterations;

  static Coefficients of(const PcnnParameters& p) {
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

  /// Returns a neuron's state after the first iteration, before which no neuron has fired.
  GPUSEG_HD static State first_state(int stimulus) { return {static_cast<float>(stimulus) * (1.0F / 255)}; }

  /// Returns a neuron's next state (Eqs 14, 15 and 17) from the previous outputs Y in its 3×3 window.
  template <class At>
  GPUSEG_HD State next_state(const State& state, int stimulus, const At& y) const {
    const float coupled = weighted_neighbours(y);
    return {
        fmaf(feeding_retention, state.feeding, fmaf(feeding_gain, coupled, first_state(stimulus).feeding)),
        fmaf(linking_retention, state.linking, linking_gain * coupled),
        fmaf(threshold_retention, state.threshold, threshold_gain * y(0, 0))};
  }

  /// Returns a neuron's activity ξ, which is its internal activity U (Eq. 16) minus its threshold θ.
  GPUSEG_HD float activity(const State& state) const {
    return fmaf(state.feeding, fmaf(linking_strength, state.linking, 1.0F), -state.threshold);
  }

  /// Returns the pulse generator of a slice whose greatest activity ξ has this bit pattern. Maxima can be
  /// taken on such patterns, since as ints positive floats keep their order and negative ones are below 0.
  GPUSEG_HD PulseGenerator generator(int max_activity_bits) const {
    const float max_activity = max(bits_as<float>(max_activity_bits), kMaxActivityFloor);
    return {levels, levels / max_activity, variation_limit * max_activity};
  }
};

struct PcnnJob {
  Coefficients coefficients;
  View<const u8> stimulus;
  /// A sheet is a rectangle of neurons in one slice, and must not be empty. The list of sheets is in the
  /// host's memory.
  std::span<const Box> sheets;
  View<u8> out;
};

void run_on_gpu(const Stream& stream, Executor& executor, const PcnnJob& job);

}  // namespace gpuseg::neuron
