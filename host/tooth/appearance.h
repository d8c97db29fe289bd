// The noise, the blur and the tissues' levels (typical intensities) around the teeth.
#pragma once

#include "host/tooth/recognition.h"

namespace gpuseg::tooth {

struct Appearance {
  float contrast = 0;  // of dentine against air, in intensity units
  float noise = 0;     // the overview's standard deviation, in intensity units
  float blur = 0;      // the edges' standard deviation, in the overview's voxels
  Mask dentine;        // its core, in which noise is measured
  LevelRules rules;    // in intensity units
  Levels levels;       // in the scan's values

  /// `overview` is any crop of the recognition's. `given` levels replace the estimated ones and do not vary
  /// across the scan. Throws InputError if they do not fit it.
  Appearance(const Recognition& found, const Overview& overview, const std::optional<Levels>& given);
};

/// The σ, in voxels, of the Gaussian that best trades noise against detail. `noise` is a fraction of the
/// contrast, and `blur` is in voxels.
float smoothing_for(float noise, float blur);

}  // namespace gpuseg::tooth
