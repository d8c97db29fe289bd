#include "host/measure/nearest.h"

#include <nanoflann.hpp>

namespace gpuseg {
namespace {

/// Cloud offers a list of points through the interface that nanoflann reads.
struct Cloud {
  std::vector<Float3> points;

  [[nodiscard]] std::size_t kdtree_get_point_count() const { return points.size(); }
  [[nodiscard]] float kdtree_get_pt(std::size_t i, std::size_t axis) const {
    return points[i][static_cast<int>(axis)];
  }
  template <class Bounds>
  bool kdtree_get_bbox(Bounds& /*bounds*/) const {
    return false;
  }
};

}  // namespace

struct NearestPoint::Tree {
  explicit Tree(std::vector<Float3> points) : cloud{std::move(points)}, index(3, cloud) {}

  Cloud cloud;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 3, u32> index;
};

NearestPoint::NearestPoint(std::vector<Float3> points) : tree_(std::make_unique<Tree>(std::move(points))) {}
NearestPoint::~NearestPoint() = default;

NearestPoint::Found NearestPoint::to(Float3 position, float max_distance) const {
  Found found;
  float squared = 0;
  nanoflann::KNNResultSet<float, u32> result(1);
  result.init(&found.index, &squared);
  squared = min(squared, max_distance * max_distance);  // nanoflann prunes its search by this bound.
  const float query[] = {position.x, position.y, position.z};
  tree_->index.findNeighbors(result, query, {});
  if (result.size() > 0) found.distance = sqrtf(squared);
  return found;
}

}  // namespace gpuseg
