// A curve through points, by its arc length. Lengths are in mm.
#pragma once

#include <vector>

#include "kernels/core/position.h"

namespace gpuseg {

class Polyline {
 public:
  /// There is at least one point.
  explicit Polyline(std::vector<Float3> points);

  /// By a Gaussian of `sigma` points. Its ends stay where they are, and a straight line stays straight.
  [[nodiscard]] Polyline smoothed(float sigma) const;

  [[nodiscard]] const std::vector<Float3>& points() const { return points_; }
  [[nodiscard]] float length() const { return arcs_.back(); }
  /// The arc length at a point, or at the last if there are fewer.
  [[nodiscard]] float arc_of(std::size_t point) const { return arcs_[min(point, arcs_.size() - 1)]; }
  [[nodiscard]] float arc_nearest(Float3 place) const;
  /// Beyond its ends, those.
  [[nodiscard]] Float3 at(float arc) const;
  /// Evenly spaced, at most `step` apart, with both ends.
  [[nodiscard]] std::vector<Float3> resampled(float step) const;

 private:
  std::vector<Float3> points_;
  std::vector<float> arcs_;
};

}  // namespace gpuseg
