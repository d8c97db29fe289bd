// A brain made ready for a classifier: cropped, corrected for bias, and on a scale on which its tissues have
// fixed normalised.
#pragma once

#include "host/brain/bias_fit.h"
#include "host/brain/region.h"
#include "host/core/stage_times.h"
#include "kernels/brain/bias.h"

namespace gpuseg::brain {

struct Prepared {
  Box box;  // in the scan, and one voxel beyond the mask on every side
  Mask mask;
  /// The mask, and one more voxel where the field of view cuts the brain. Intensities are kept there, so that
  /// a cut does not look like a surface.
  Mask extended;
  Float3 voxel_mm;
  Affine to_world;  // from the box's voxels
  IntensityScale scale;
  Volume<u16> corrected;   // intensities
  Volume<u16> normalised;  // in 256ths
  Float3 tissue_intensities;
  float unevenness = 0;  // see TissueIntensities
  float noise = 0;       // intensities
  BiasField field = {};

  /// Also makes the normalised.
  void set_tissue_intensities(Float3 intensities);
};

Prepared prepare(const Region& region, const Geometry& geometry, StageTimes& times);

/// Whether the brightest tissue lies deep and the darker ones outside it, as white matter, cortex and CSF do.
bool has_t1_contrast(const Prepared& brain);

/// A Gaussian of `mm`, in voxels along each axis.
inline Float3 in_voxels(float mm, Float3 voxel_mm) { return all_axes(mm) / voxel_mm; }

}  // namespace gpuseg::brain
