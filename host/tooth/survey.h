// A first, coarse look at a scan: which of its materials is dentine, and where the teeth are.
#pragma once

#include "host/tooth/tooth.h"

namespace gpuseg::tooth {

/// Of the largest tooth's volume: a smaller piece is debris. A milk incisor has about a tenth of a molar's.
inline constexpr float kMinToothShare = 0.03F;

/// Levels are intensities.
struct Survey {
  float background = 0;  // the darkest material that touches the teeth
  float pulp = 0;
  float dentine = 0;
  float holder_limit = 0;  // nothing in the surroundings is brighter
  Box crop;                // overview voxels

  [[nodiscard]] float contrast() const { return dentine - background; }
};

/// With `given` levels it looks only for the holder and the crop. Throws an Error if there is no tooth.
Survey survey(const Overview& overview, const std::optional<Levels>& given);

}  // namespace gpuseg::tooth
