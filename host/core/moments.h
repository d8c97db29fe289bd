// Sums the first and second moments of a set of points, which give its centroid and principal axes.
#pragma once

#include <array>

#include "kernels/core/position.h"

namespace gpuseg {

class Moments {
 public:
  /// Adds `count` points in a straight line, `step` apart and centred on `centre`.
  void add(Double3 centre, double count = 1, Double3 step = {}) {
    const double spread = count * (square(count) - 1) / 12;
    count_ += count;
    sum_ = sum_ + centre * count;
    for (int i = 0; i < 3; ++i)
      products_[i] = products_[i] + centre * (centre[i] * count) + step * (step[i] * spread);
  }

  void merge(const Moments& other) {
    count_ += other.count_;
    sum_ = sum_ + other.sum_;
    for (int i = 0; i < 3; ++i) products_[i] = products_[i] + other.products_[i];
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
