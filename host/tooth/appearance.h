// How the cropped overview looks: its noise and blur, and the intensity of each material from place to place.
#pragma once

#include "host/tooth/survey.h"
#include "kernels/tooth/edges.h"

namespace gpuseg::tooth {

struct Appearance {
  Volume<u16> intensities;  // smoothed as far as the noise calls for
  Volume<u16> calm;         // smoothed more, for slopes and plateaus
  Mask flat;
  float noise = 0;       // intensities, before smoothing
  float noise_left = 0;  // intensities, after it
  float blur = 0;        // voxels, before smoothing
  int reach = 0;         // voxels from the middle of a smoothed edge to its end
  Levels levels;         // intensities
  LevelMap surroundings;
  LevelMap dentine;

  [[nodiscard]] float contrast() const { return static_cast<float>(levels.dentine - levels.background); }
  [[nodiscard]] Materials materials() const;
};

/// `given` levels are used as they are, everywhere.
Appearance examine(const Overview& overview, const Survey& survey, const std::optional<Levels>& given);

/// The Gaussian, in voxels, that best trades noise against detail. `noise` is a share of the contrast.
float smoothing_for(float noise, float blur);

/// Applies a conversion to every level.
Levels converted(const Levels& levels, const std::function<double(double)>& convert);

}  // namespace gpuseg::tooth
