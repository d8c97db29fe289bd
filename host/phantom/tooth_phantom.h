// Simulates a CT scan of teeth. Its labels are 1 for enamel, 2 for dentine, 3 for pulp and 4 for a filling.
#pragma once

#include "host/phantom/phantom.h"
#include "host/phantom/tooth_shape.h"

namespace gpuseg::phantom {

/// The teeth, the mounting and the scanner of a simulated CT scan. Attenuations are multiples of dentine's.
struct ToothSpec {
  u64 seed = 1;
  Float3 voxel_mm = all_axes(0.1F);
  ToothTraits traits;
  int teeth = 1;
  /// Neighbouring teeth's axes are this many mm apart. The teeth touch at about 11.3 mm.
  float tooth_pitch = 14;
  float tilt_degrees = 8;

  float enamel = 1.7F;
  float pulp = 0.1F;
  /// A liquid of this attenuation fills a tube around the teeth, and the pulp too. 0 means no liquid.
  float liquid = 0;
  float wax = 0;    // A block of wax of this attenuation surrounds the roots. 0 means no wax.
  float stand = 0;  // A plate, and a post up to a root, have this attenuation. 0 means no stand.

  float blur = 0.8F;    // The scanner's Gaussian blur has this standard deviation in voxels.
  float noise = 0.05F;  // The Gaussian noise has this standard deviation, in units of dentine's attenuation.
  bool artefacts = false;     // If this is set, the scan has cupping, ring artefacts and hot voxels.
  bool zero_corners = false;  // If this is set, voxels outside the reconstruction circle are stored as 0.
  float ceiling = 10;         // Higher attenuations are clipped to this value.
};

/// A named change to the default tooth scan, such as "noisy" or "wet", that `gpuseg phantom tooth` offers.
struct ToothCondition {
  const char* name;
  void (*apply)(ToothSpec&);
};
const std::vector<ToothCondition>& tooth_conditions();

/// Simulates a tooth scan and its true labels on the CPU threads of `threads`. Stored values are
/// 2,600 × attenuation − 1,000, like Hounsfield units.
Phantom make_tooth(const ToothSpec& spec, Executor& threads);

}  // namespace gpuseg::phantom
