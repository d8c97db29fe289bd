// Finds a tooth's roots, which are the main ridges of its depth map. Places are in the tooth's frame, in mm.
#pragma once

#include "host/measure/ridge_paths.h"

namespace gpuseg {

struct RootShape {
  RidgePath path;
  /// The root has parted from the others below this height, where its middle lies at `base`.
  Float3 base = {};
  Float3 apex = {};
  float volume = 0;        // The volume below the base.
  bool is_certain = true;  // A second scan would not divide the root, or join it to another.
};

struct Roots {
  BasinGraph graph;
  std::vector<RootShape> list = {};  // The largest root comes first.

  /// Returns the index of the root in which most of these places lie. There must be a root.
  [[nodiscard]] int holding(const std::vector<Float3>& places) const;
  /// Returns how far a place lies below the roots' outer surface, in steps of their lattice. Their map closes
  /// cracks and holes.
  [[nodiscard]] float below_surface(Float3 place) const {
    constexpr float kDepthOfSurface = 0.65F;
    return graph.depth_at(place) - kDepthOfSurface;
  }
};

/// Roots that touch, or that a thin web joins, count as separate. A short branch is a tip of its root.
Roots find_roots(const DepthMap& depths, const FramedTooth& shape, Executor& threads);

}  // namespace gpuseg
