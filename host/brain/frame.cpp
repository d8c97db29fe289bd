#include "host/brain/frame.h"

#include <Eigen/Eigenvalues>
#include <numbers>

#include "kernels/brain/frame.h"
#include "kernels/core/reductions.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

/// The centres of a brain's parts, in the world of the grid on which they were summed.
class Landmarks {
 public:
  Landmarks(const Volume<nn::Probabilities>& cells, const nn::Logits& logits, const Grid& grid)
      : sums_(*reduce(cells.executor(), cells.size(), SumLandmarks{cells.view(), right_lead(logits.view())})),
        grid_(grid) {}

  /// Returns the centre of the parts from `first` to `last`. It is not finite if they are too small.
  [[nodiscard]] Double3 centre(SumLandmarks::Part first, SumLandmarks::Part last) const {
    constexpr double kMinWeight = 2 * 255 / HeadAnatomy::kCellMl;  // This is the weight of about 3 mL.
    Double3 sum{};
    double weight = 0;
    for (int part = first; part <= last; ++part) {
      weight += static_cast<double>(sums_.weights[part]);
      for (int axis = 0; axis < 3; ++axis) sum[axis] += static_cast<double>(sums_.places[part][axis]);
    }
    return grid_.to_world(sum * (weight >= kMinWeight ? 1 / weight : NAN));
  }
  [[nodiscard]] Double3 centre(SumLandmarks::Part part) const { return centre(part, part); }
  [[nodiscard]] Double3 nuclei() const {
    return centre(SumLandmarks::kLeftNuclei, SumLandmarks::kRightNuclei);
  }

  /// Returns the cerebellum's long axis, which runs from left to right. It is twice as long as the other two.
  [[nodiscard]] Double3 cerebellar_axis() const {
    constexpr auto kPart = SumLandmarks::kCerebellarCortex;
    const auto mean = [&](i64 sum) {
      return static_cast<double>(sum) / static_cast<double>(sums_.weights[kPart] + 1);
    };
    Eigen::Matrix3d covariance;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j)
        covariance(i, j) =
            mean(sums_.products[i][j]) - mean(sums_.places[kPart][i]) * mean(sums_.places[kPart][j]);
    }
    const Eigen::Vector3d longest =
        Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>(covariance).eigenvectors().col(2);
    const Double3 axis = grid_.to_world.vector({longest.x(), longest.y(), longest.z()});
    // Seen from the nuclei, the brainstem lies in front of the cerebellum, which tells right from left.
    return dot(axis, cross(centre(kPart) - nuclei(), centre(SumLandmarks::kStem) - nuclei())) > 0
               ? axis
               : axis * -1.0;
  }

  /// Returns the transform from the world into the frame whose x axis runs along `right`. From the
  /// cerebellum, the deep grey matter lies forwards and upwards in equal parts. training/structures.py
  /// computes the same.
  [[nodiscard]] AffineTransform frame(Double3 right) const {
    const auto unit = [](Double3 v) { return v * (1 / length(v)); };
    const Double3 x = unit(right);
    const Double3 back = unit(cross(x, nuclei() - centre(SumLandmarks::kCerebellarCortex)));
    const Double3 onwards = cross(back, x);
    constexpr double kDiagonal = 1 / std::numbers::sqrt2;
    return AffineTransform{{x, (onwards - back) * kDiagonal, (onwards + back) * kDiagonal}, nuclei()}
        .inverse();
  }

 private:
  SumLandmarks::Result sums_;
  Grid grid_;
};

}  // namespace

std::optional<AffineTransform> rough_frame(const PreprocessedBrain& brain) {
  const HeadAnatomy& head = brain.priors.value();
  const AffineTransform to_mm = AffineTransform::scaling(to_double(brain.voxel_mm));
  const Landmarks landmarks(head.probabilities, head.logits,
                            {head.grid().size, to_mm * voxel_to_voxel(head.grid(), brain.grid)});
  const AffineTransform frame = landmarks.frame(landmarks.cerebellar_axis());
  return std::isfinite(frame.determinant()) ? std::optional(frame * to_mm) : std::nullopt;
}

std::optional<Frame> find_frame(const PreprocessedBrain& brain) {
  using enum SumLandmarks::Part;
  // This box holds any brain with its scalp, and has this centre in the frame.
  constexpr Int3 kUprightCells{96, 112, 96};
  constexpr Double3 kUprightCentre{0, -12, 0};
  const HeadAnatomy& head = brain.priors.value();
  const std::optional<AffineTransform> rough = rough_frame(brain);
  if (!rough) return std::nullopt;

  // The U-Net can tell left from right only in an upright head, so the head is stood up and seen again.
  const Grid upright = grid_around(kUprightCentre, kUprightCells, HeadAnatomy::kCellMm);
  const ImageView<u16> stored{head.intensities.executor(),
                              head.intensities.view(),
                              {head.grid().size, *rough * voxel_to_voxel(head.grid(), brain.grid)}};
  const nn::Logits logits = head_logits(resample(stored, upright, {Interpolation::kLinear}), head.level);

  const Landmarks second(nn::probabilities_of(logits), logits, upright);
  const AffineTransform fine = second.frame(second.centre(kRightNuclei) - second.centre(kLeftNuclei));
  if (!std::isfinite(fine.determinant())) return std::nullopt;
  return Frame{{brain.size(), fine * *rough},
               {generate(stored.executor, upright.size, right_lead(logits.view())),
                {upright.size, fine * upright.to_world}}};
}

}  // namespace gpuseg::brain
