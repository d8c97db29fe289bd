// Sums the first and second moments of a set of points, which give its centroid and principal axes.
#pragma once

#include <array>

#include "kernels/core/position.h"

namespace gpuseg {

class Moments {
 public:
  /// Adds `count` points at `centre`.
  void add(Double3 centre, double count = 1) {
    count_ += count;
    sum_ = sum_ + centre * count;
    add_scatter(centre, centre, count);
  }
  /// Adds `sum` times the outer product of two directions, for points that are scattered about their centre.
  void add_scatter(Double3 one, Double3 other, double sum) {
    for (int i = 0; i < 3; ++i) products_[i] = products_[i] + one * (other[i] * sum);
  }

  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] Double3 centre() const { return sum_ * (1 / count_); }

  struct Axis {
    Double3 direction;
    double variance;
  };
  /// Returns the eigenvectors and eigenvalues of the points' covariance, by increasing variance.
  [[nodiscard]] std::array<Axis, 3> axes() const;

 private:
  double count_ = 0;
  Double3 sum_, products_[3];
};

}  // namespace gpuseg
