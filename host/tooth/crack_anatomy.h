// Tells cracks from the dark sheets that a sound tooth shows, by the labels around them, and follows them to
// the dentine's surfaces.
#pragma once

#include "host/tooth/valleys.h"

namespace gpuseg::tooth {

/// Whether a valley runs close beside enamel or a filling. The dentine there is darker by nature, and beam
/// hardening darkens it further.
bool is_in_shadow(const ValleyPoint& point, const ValleyFinder& finder);

/// A Rim says where the edge of a sheet runs into the dentine's surfaces.
class Rim {
 public:
  /// `sheet` must be in the order of its voxels. Both arguments must outlive the rim.
  Rim(std::span<const ValleyPoint> sheet, const ValleyFinder& finder);

  /// Whether the sheet meets the surfaces as a crack does, which starts at one of them. A sheet that only
  /// spans from canal to canal is an isthmus, and one that only spans from outside to outside is the seam
  /// between two fused roots.
  [[nodiscard]] bool is_that_of_a_crack() const;
  /// Returns the points that carry the sheet on to the surfaces that it comes near. A surface's own blur
  /// hides a faint crack for its last few voxels.
  [[nodiscard]] std::vector<ValleyPoint> margin() const;

 private:
  /// A ray leads out of the sheet, within its plane, to a surface.
  struct Ray {
    int point;
    Float3 direction;
    int steps;  // The surface lies this many voxels away.
    int label;  // The label beyond the surface, with pulp for a filling.
  };
  [[nodiscard]] std::optional<Ray> cast(int point, Float3 direction) const;

  std::span<const ValleyPoint> sheet_;
  const ValleyFinder& finder_;
  int points_ = 0;  // The rim has this many points, of which only some have a ray.
  std::vector<Ray> rays_;
};

}  // namespace gpuseg::tooth
