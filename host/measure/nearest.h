// Finds the nearest of a set of 3D points, with a k-d tree.
#pragma once

#include <memory>
#include <vector>

#include "kernels/core/position.h"

namespace gpuseg {

class NearestPoint {
 public:
  explicit NearestPoint(std::vector<Float3> points);
  ~NearestPoint();

  struct Found {
    u32 index = 0;
    float distance = INFINITY;  // The distance is infinite if no point lies within `max_distance`.
  };
  [[nodiscard]] Found to(Float3 position, float max_distance = INFINITY) const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace gpuseg
