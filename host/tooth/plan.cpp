#include "host/tooth/plan.h"

namespace gpuseg::tooth {

Plan::Plan(Overview cropped, const Appearance& appearance)
    : overview(std::move(cropped)),
      contrast(appearance.contrast),
      pulp_contrast(
          max(appearance.rules.typical.of[kDentine] - appearance.rules.typical.of[kPulp], contrast / 8)),
      estimates{
          appearance.levels, appearance.noise * overview.scale.step(),
          appearance.blur * static_cast<float>(max(overview.bin.x, max(overview.bin.y, overview.bin.z)))} {}

}  // namespace gpuseg::tooth
