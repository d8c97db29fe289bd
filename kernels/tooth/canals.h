// Tells a canal from a crack by its shape, and finds canals that blur keeps from getting dark.
#pragma once

#include "kernels/tooth/levels.h"

namespace gpuseg {

/// Whether a voxel lies in a dark tube: the intensity curves upwards across two directions. A crack curves
/// across one. With the Hessian's eigenvalues (a, b, 0), its second invariant over its squared trace is ab/(a
/// + b)².
struct InDarkTube {
  View<const u16> intensities;
  int span;           // voxels: about the blur's full width at half maximum
  float min_curving;  // intensities: the Hessian's trace

  GPUSEG_HD bool operator()(Int3 p) const {
    constexpr float kMinRoundness = 0.17F;  // b ≥ 0.28a; a round tube gives 0.25
    const auto curve = [&](Int3 d) {
      return static_cast<float>(intensities.clamped(p + d * span) + intensities.clamped(p - d * span) -
                                2 * intensities[p]);
    };
    const Float3 pure{curve({1, 0, 0}), curve({0, 1, 0}), curve({0, 0, 1})};
    const Float3 mixed = Float3{curve({0, 1, 1}) - curve({0, 1, -1}), curve({1, 0, 1}) - curve({1, 0, -1}),
                                curve({1, 1, 0}) - curve({1, -1, 0})} *
                         kMixedWeight;
    const float trace = pure.x + pure.y + pure.z;
    const float invariant = pure.x * pure.y + pure.y * pure.z + pure.z * pure.x - dot(mixed, mixed);
    return trace > min_curving && invariant > kMinRoundness * square(trace);
  }

  /// A quarter for a parabola. A dip as narrow as the span saturates along the diagonals, which this makes up
  /// for.
  static constexpr float kMixedWeight = 0.4F;
};

}  // namespace gpuseg
