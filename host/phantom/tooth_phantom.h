// Simulates a CT scan of teeth. Labels: 1 enamel, 2 dentine, 3 pulp, 4 filling.
#pragma once

#include "host/phantom/phantom.h"
#include "host/phantom/tooth_shape.h"

namespace gpuseg::phantom {

/// Attenuations are multiples of dentine's.
struct ToothSpec {
  u64 seed = 1;
  Float3 voxel_mm = all_axes(0.1F);
  ToothTraits traits;
  int teeth = 1;
  float tooth_pitch = 14;  // mm between neighbours' axes; at about 11.3 they touch
  float tilt_degrees = 8;

  float enamel = 1.7F;
  float pulp = 0.1F;
  float liquid = 0;  // a tube of liquid around the teeth, which also fills the pulp; 0 for none
  float wax = 0;     // a block around the roots
  float stand = 0;   // a plate, and a post up to a root

  float blur = 0.8F;          // the Gaussian's standard deviation, in voxels
  float noise = 0.05F;        // the standard deviation of Gaussian noise
  bool artefacts = false;     // cupping, rings and hot voxels
  bool zero_corners = false;  // outside the reconstruction circle
  float ceiling = 10;         // higher attenuations are clipped to this
};

/// The conditions that `gpuseg phantom tooth` offers.
struct ToothCondition {
  const char* name;
  void (*apply)(ToothSpec&);
};
const std::vector<ToothCondition>& tooth_conditions();

/// Stored values are 2,600 × attenuation − 1,000, like Hounsfield units. Only the host threads of `threads`
/// are used.
Phantom make_tooth(const ToothSpec& spec, Executor& threads);

}  // namespace gpuseg::phantom
