// A polyline is a curve through points, which is addressed by its arc length in mm.
#pragma once

#include <vector>

#include "kernels/core/position.h"

namespace gpuseg {

class Polyline {
 public:
  /// A polyline needs at least one point.
  explicit Polyline(std::vector<Float3> points);

  /// Returns the curve smoothed by a Gaussian whose sigma is `sigma` points. The end points stay in place.
  [[nodiscard]] Polyline smoothed(float sigma) const;

  [[nodiscard]] const std::vector<Float3>& points() const { return points_; }
  [[nodiscard]] float length() const { return arcs_.back(); }
  /// Returns the arc length at the point with this index, clamped to the last point.
  [[nodiscard]] float arc_of(std::size_t point) const { return arcs_[min(point, arcs_.size() - 1)]; }
  [[nodiscard]] float arc_nearest(Float3 place) const;
  /// Returns the point at this arc length, clamped to the end points.
  [[nodiscard]] Float3 at(float arc) const;
  /// Returns evenly spaced points along the curve, at most `step` apart and including both ends.
  [[nodiscard]] std::vector<Float3> resampled(float step) const;

 private:
  std::vector<Float3> points_;
  std::vector<float> arcs_;
};

}  // namespace gpuseg
