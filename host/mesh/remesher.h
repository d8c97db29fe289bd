// Coarsens a fine surface into well-shaped triangles of the sizes that it asks for, after Botsch and Kobbelt
// (2004): edges collapse and flip, and vertices relax. No step is taken that would cross or fold anything.
#pragma once

#include <stop_token>
#include <unordered_map>

#include "host/mesh/fine_surface.h"

namespace gpuseg::mesh {

/// An edge of the coarse surface is at most this many times as long as its target length.
inline constexpr float kLongestEdge = 1.3F;

inline u64 edge_key(int a, int b) { return static_cast<u64>(min(a, b)) << 32 | static_cast<u32>(max(a, b)); }

struct CoarseSurface {
  std::vector<Float3> vertices;
  std::vector<Triangle> triangles;
  /// An edge's bulge is the vector from its middle to the fine surface. The bulges are keyed by `edge_key`.
  std::unordered_map<u64, Float3> bulges;
};

/// Coarsens a surface. `volumes` holds the mm³ that each label should enclose, or 0 where any volume will do.
CoarseSurface remesh(const FineSurface& fine, const std::vector<double>& volumes,
                     const std::stop_token& stop);

}  // namespace gpuseg::mesh
