// The typical intensities of a brain's three tissues, from a histogram.
#pragma once

#include "kernels/image/intensity.h"

namespace gpuseg::brain {

/// In order of intensity: CSF, grey and white matter in a T1 scan.
struct TissueIntensities {
  Float3 means;
  Float3 deviations;
  /// Grey matter's deviation over its gap to white matter: about 0.1 with a clear plateau, 0.4 with none.
  float unevenness = 0;
};

/// Fits three Gaussians and, between each two, the even spread of voxels that mix them. The mixtures take up
/// the dark tail, so a scan with little CSF does not have its grey matter split in two. The means keep their
/// order.
TissueIntensities fit_tissue_intensities(const IntensityHistogram& histogram);

}  // namespace gpuseg::brain
