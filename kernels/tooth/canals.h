// Hessian-based tube detection. It tells root canals from cracks, and finds canals so thin that blur leaves
// them brighter than the pulp threshold.
#pragma once

#include "kernels/tooth/levels.h"

namespace gpuseg {

/// Whether a voxel lies in a dark tube: the second derivative is positive in two directions, where in a crack
/// it is in one. With the Hessian's eigenvalues (a, b, 0), the roundness is its second invariant over its
/// squared trace, ab/(a+b)².
struct InDarkTube {
  View<const u16> intensities;
  int span;         // voxels: about the blur's full width at half maximum
  float min_trace;  // of the Hessian, in intensity units

  GPUSEG_HD bool operator()(Int3 p) const {
    constexpr float kMinRoundness = 0.17F;  // b ≥ 0.28a; a round tube gives 0.25
    const auto second_difference = [&](Int3 d) {
      return static_cast<float>(intensities.clamped(p + d * span) + intensities.clamped(p - d * span) -
                                2 * intensities[p]);
    };
    const Float3 diagonal{second_difference({1, 0, 0}), second_difference({0, 1, 0}),
                          second_difference({0, 0, 1})};
    const Float3 off_diagonal = Float3{second_difference({0, 1, 1}) - second_difference({0, 1, -1}),
                                       second_difference({1, 0, 1}) - second_difference({1, 0, -1}),
                                       second_difference({1, 1, 0}) - second_difference({1, -1, 0})} *
                                kMixedWeight;
    const float trace = diagonal.x + diagonal.y + diagonal.z;
    const float invariant = diagonal.x * diagonal.y + diagonal.y * diagonal.z + diagonal.z * diagonal.x -
                            dot(off_diagonal, off_diagonal);
    return trace > min_trace && invariant > kMinRoundness * square(trace);
  }

  /// The scale of the mixed derivatives. ¼ is exact for a parabola; more makes up for a tube as narrow as
  /// `span`, whose differences saturate along the diagonals.
  static constexpr float kMixedWeight = 0.4F;
};

}  // namespace gpuseg
