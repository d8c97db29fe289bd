// Finds a tooth's roots, which are the main paths through its sections. Lengths are in mm.
#pragma once

#include "host/measure/tooth_frame.h"

namespace gpuseg {

struct RootShape {
  /// The axis lists the centres of the root's sections from the top down, without those that it shares with
  /// another root.
  std::vector<Float3> axis;
  float volume = 0;
  Float3 apex;

  [[nodiscard]] float distance_to(Float3 place) const;
};

/// Returns the roots, largest first. Roots that are joined only by a thin web count as separate. A branch
/// that is shorter than a sixth of the longest root counts as a tip of its root.
std::vector<RootShape> find_roots(const LabelRuns& tooth, const FramedTooth& shape, Executor& threads);

}  // namespace gpuseg
