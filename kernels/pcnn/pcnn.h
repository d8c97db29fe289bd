// The pulse-coupled neural network (PCNN) with k output levels (Wang et al. 2016, Algorithm 2): one neuron a
// voxel, coupled to its 3×3 window in the slice. Slices are independent; beyond a slice the nearest neuron
// repeats.
#pragma once

#include <limits>

#include "kernels/core/volume.h"

namespace gpuseg {

struct PcnnParameters {
  float feeding_decay;     // The feeding input F decays at this rate, αF, in each iteration.
  float linking_decay;     // The linking input L decays at this rate, αL, in each iteration.
  float threshold_decay;   // The threshold θ decays at this rate, αθ, in each iteration.
  float feeding_gain;      // The neighbours' outputs add to the feeding input with this gain, VF.
  float linking_gain;      // The neighbours' outputs add to the linking input with this gain, VL.
  float threshold_gain;    // A neuron's own output raises its threshold with this gain, Vθ.
  float linking_strength;  // The linking input modulates the feeding input with this strength, β.
  int levels;              // The output has this many levels, k, which must be at most 255.
  int iterations;          // The PCNN runs this many iterations, which must be at least 1.
  /// A neuron fires by its neighbours' mean activity, and not by its own, if its variation G (the sum of its
  /// absolute differences from them) exceeds this multiple of the slice's greatest activity ξ.
  float variation_limit = std::numeric_limits<float>::infinity();
};

/// Runs the PCNN on every slice, and returns each neuron's last output Y, from 1 to k. A stimulus of 255
/// stands for S = 1.
Volume<u8> pcnn(const Volume<u8>& stimulus, const PcnnParameters& parameters);
/// Runs a separate PCNN in each of `sheets`, which are boxes one slice thick that do not overlap. The output
/// is 0 outside the sheets.
Volume<u8> pcnn(const Volume<u8>& stimulus, std::span<const Box> sheets, const PcnnParameters& parameters);

/// Returns the stimulus, from 0 to 1, at which a neuron on a straight edge ends between the outputs k/2 and
/// k/2 + 1. It assumes that the slice also holds neurons with the full stimulus S = 1.
float neutral_stimulus(const PcnnParameters& parameters);

}  // namespace gpuseg
