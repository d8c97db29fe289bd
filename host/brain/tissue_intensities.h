// Estimates the mean intensities of a brain's three tissues by fitting a mixture model to a histogram.
#pragma once

#include "kernels/image/intensity.h"

namespace gpuseg::brain {

/// In order of intensity: CSF, grey and white matter in a T1 scan.
struct TissueIntensities {
  Float3 means;
  Float3 deviations;
  /// Grey matter's standard deviation over the gap between its mean and white matter's: about 0.1 if it has a
  /// clear peak, 0.4 if it has none. With priors it is how white matter varies from place to place, on a like
  /// scale.
  float unevenness = 0;
};

/// Fits, by expectation-maximisation, three Gaussians and a near-uniform partial-volume class between each
/// adjacent pair. Those classes absorb the dark tail, so a scan with little CSF does not have its grey matter
/// split in two. The means keep their order.
TissueIntensities fit_tissue_intensities(const IntensityHistogram& histogram);

}  // namespace gpuseg::brain
