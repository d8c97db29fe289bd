// First and second moments of a set of voxels or points: its centroid and principal axes (PCA).
#pragma once

#include <array>

#include "kernels/core/position.h"

namespace gpuseg {

class Moments {
 public:
  /// Adds `count` points, `step` apart along x and centred on `centre`.
  void add(Float3 centre, int count = 1, float step = 0) {
    const double p[] = {centre.x, centre.y, centre.z};
    count_ += count;
    for (int i = 0; i < 3; ++i) {
      sums_[i] += count * p[i];
      for (int j = 0; j <= i; ++j) products_[i][j] += count * p[i] * p[j];
    }
    products_[0][0] += count * (square<double>(count) - 1) / 12 * step * step;
  }

  void merge(const Moments& other) {
    count_ += other.count_;
    for (int i = 0; i < 3; ++i) {
      sums_[i] += other.sums_[i];
      for (int j = 0; j <= i; ++j) products_[i][j] += other.products_[i][j];
    }
  }

  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] Float3 centre() const;

  struct Axis {
    Float3 direction;
    double variance;
  };
  /// The eigenvectors and eigenvalues of the covariance, by increasing variance.
  [[nodiscard]] std::array<Axis, 3> axes() const;

 private:
  double count_ = 0;
  double sums_[3] = {};
  double products_[3][3] = {};  // the lower triangle
};

}  // namespace gpuseg
