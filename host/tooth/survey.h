// The first, coarse analysis of a scan: the intensities of dentine, pulp and background, and the teeth's
// bounding box.
#pragma once

#include "host/tooth/tooth.h"

namespace gpuseg::tooth {

/// A component under this fraction of the largest tooth's volume is debris. A milk incisor has about a tenth
/// of a molar's.
inline constexpr float kMinToothShare = 0.03F;

/// All but `crop` are in the overview's intensity units.
struct Survey {
  float background = 0;  // the darkest material that touches the teeth
  float pulp = 0;
  float dentine = 0;
  float holder_threshold = 0;  // separates the teeth from the brightest surroundings, such as a holder
  Box crop;                    // overview voxels

  [[nodiscard]] float contrast() const { return dentine - background; }
};

/// With `given` levels it finds only the holder's threshold and the crop. Throws InputError if there is no
/// tooth, or if the given dentine level does not fit the scan.
Survey survey(const Overview& overview, const std::optional<Levels>& given);

}  // namespace gpuseg::tooth
