// These functors belong to the method of Wang et al. (2016).
#pragma once

#include "kernels/core/view.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// Inside the level set, this functor tells enamel by a threshold, and leaves it to the PCNN to tell pulp
/// from dentine.
struct DecideAsPublished {
  MaskView inside;
  int pulp_threshold, enamel_threshold;

  GPUSEG_HD Decision operator()(Int3 p) const {
    Decision decision(pulp_threshold, Junction::kDentineEnamel, enamel_threshold);
    decision.hold_pulp();
    return inside[p] ? decision : Decision();
  }
};

/// This functor maps the intensities from 0 to `white` linearly onto a byte.
struct ToByte {
  View<const u16> intensities;
  int white;

  GPUSEG_HD u8 operator()(Int3 p) const { return static_cast<u8>(min(255 * intensities[p] / white, 255)); }
};

}  // namespace gpuseg
