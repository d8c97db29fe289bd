// Estimates the cropped overview's noise, blur and material levels (typical intensities), and smooths it.
#pragma once

#include "host/tooth/survey.h"
#include "kernels/tooth/edges.h"

namespace gpuseg::tooth {

struct Appearance {
  Volume<u16> intensities;   // smoothed as far as the noise calls for
  Volume<u16> presmoothed;   // smoothed more strongly, for gradients and level estimates
  Mask flat;                 // plateaus: voxels with a small gradient, inside one material
  float noise = 0;           // standard deviation before smoothing, in intensity units
  float residual_noise = 0;  // the same after smoothing
  float blur = 0;            // the edges' standard deviation before smoothing, in voxels
  int reach = 0;             // voxels from the middle of a smoothed edge to its end
  Levels levels;             // in intensity units
  LevelMap surroundings;
  LevelMap dentine;

  [[nodiscard]] float contrast() const { return static_cast<float>(levels.dentine - levels.background); }
  [[nodiscard]] Materials materials() const;
};

/// `given` levels, in the scan's values, replace the estimated ones and do not vary across the scan.
Appearance estimate_appearance(const Overview& overview, const Survey& survey,
                               const std::optional<Levels>& given);

/// The σ, in voxels, of the Gaussian that best trades noise against detail. `noise` is a fraction of the
/// contrast, and `blur` is in voxels.
float smoothing_for(float noise, float blur);

/// Applies a conversion to every level.
Levels converted(const Levels& levels, const std::function<double(double)>& convert);

}  // namespace gpuseg::tooth
