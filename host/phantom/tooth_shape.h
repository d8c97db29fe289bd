// The anatomy of a simulated molar, as signed distance functions in mm. The neck is at z = 0, and the crown
// points along +z.
#pragma once

#include <vector>

#include "host/core/random.h"

namespace gpuseg::phantom {

/// Signed distances in mm, negative inside.
struct ToothDistances {
  float tooth;
  float core;  // all that lies under the enamel
  float pulp;
  float filling;
  float crack;
};

struct ToothTraits {
  int roots = 2;        // 1 to 3
  bool crown = true;    // false cuts the tooth below the enamel, through the chamber
  bool broken = false;  // a corner of the crown is gone, down to a pulp horn
  bool filling = false;
  bool cracked = false;  // a drying crack from the chamber to the surface
  float apex = 0.22F;    // the canal's radius at the apical foramen, in mm
};

class ToothShape {
 public:
  // A cylinder about the z axis that bounds the tooth, in mm.
  static constexpr float kTop = 8;
  static constexpr float kBottom = -13.5F;
  static constexpr float kRadius = 6.2F;

  ToothShape(const ToothTraits& traits, Random& random);

  [[nodiscard]] ToothDistances at(Float3 p) const;

 private:
  struct Root {
    Float3 neck, bend;  // its axis is neck + bend·t² − length·t along z
    float length, radius;
  };

  ToothTraits traits_;
  std::vector<Root> roots_;
  std::vector<Float3> cusps_;
};

}  // namespace gpuseg::phantom
