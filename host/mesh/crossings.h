// Finds whether the triangles of a surface cross or fold onto each other.
#pragma once

#include <span>

#include "host/mesh/triangle_fans.h"

namespace gpuseg::mesh {

/// `worst_contact` returns this value for triangles that cross.
inline constexpr float kCrossing = 2;

/// A TriangleGrid sorts triangles into cubic buckets. A triangle that changes must be added again.
class TriangleGrid {
 public:
  /// The buckets are `side` mm wide. A triangle whose first corner is negative counts as deleted.
  TriangleGrid(const std::vector<Float3>& vertices, const std::vector<Triangle>& triangles, float side);

  void add(int id);
  /// Tests new triangles against each other and against all but those that they replace. Returns kCrossing if
  /// any cross, or else the cosine of the sharpest angle at a shared edge.
  float worst_contact(std::span<const Triangle> added, std::span<const int> replaced);

 private:
  struct Entry {
    int id, next;
  };

  [[nodiscard]] Bounds bounds_of(const Triangle& t) const;
  template <class Visit>
  void for_each_bucket(const Bounds& bounds, const Visit& visit);

  const std::vector<Float3>& vertices_;
  const std::vector<Triangle>& triangles_;
  float side_;
  Float3 origin_;
  Int3 size_;
  std::vector<int> heads_;
  std::vector<Entry> entries_;
  /// `bounds_` holds each triangle's bounding box, as it was when the triangle was last added.
  std::vector<Bounds> bounds_;
  std::vector<u32> visits_;  // Each triangle holds the number of the last query that tested it.
  u32 query_ = 0;
  std::vector<Bounds> own_;
};

}  // namespace gpuseg::mesh
