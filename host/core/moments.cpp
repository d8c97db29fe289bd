#include "host/core/moments.h"

#include <Eigen/Eigenvalues>

namespace gpuseg {

std::array<Moments::Axis, 3> Moments::axes() const {
  Eigen::Matrix3d covariance;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) covariance(i, j) = products_[i][j] / count_ - centre()[i] * centre()[j];
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(covariance);
  const Eigen::Matrix3d& vectors = solver.eigenvectors();
  std::array<Axis, 3> axes{};
  for (int i = 0; i < 3; ++i)
    axes[i] = {{vectors(0, i), vectors(1, i), vectors(2, i)}, max(solver.eigenvalues()[i], 0.0)};
  return axes;
}

}  // namespace gpuseg
