// Preprocessing for the brain classifiers: cropping, bias-field correction, and intensity normalisation,
// which maps the three tissues' means to fixed values.
#pragma once

#include "host/brain/bias_fit.h"
#include "host/brain/region.h"
#include "host/core/stage_times.h"
#include "kernels/brain/bias.h"

namespace gpuseg::brain {

struct PreprocessedBrain {
  Box box;  // in the scan, and one voxel beyond the mask on every side
  Mask mask;
  /// The mask, and one more voxel where the field of view cuts the brain. Intensities are kept there, so that
  /// a cut does not look like a surface.
  Mask extended;
  Float3 voxel_mm;
  Affine to_world;  // from the box's voxels
  IntensityScale scale;
  Volume<u16> corrected;   // intensities after bias-field correction
  Volume<u16> normalised;  // normalised intensities, in 8.8 fixed point
  Float3 tissue_intensities;
  float unevenness = 0;  // see TissueIntensities
  float noise = 0;       // standard deviation, in intensity units
  BiasField field = {};

  /// Sets the three tissues' mean intensities, and recomputes `normalised` from them.
  void set_tissue_intensities(Float3 intensities);
};

/// Throws InputError if the scan is a mask or a label map.
PreprocessedBrain prepare(const Region& region, const Geometry& geometry, StageTimes& times);

/// Whether the brightest tissue lies deep and the darker ones outside it, as white matter, cortex and CSF do.
bool has_t1_contrast(const PreprocessedBrain& brain);

/// A length in millimetres, as voxels along each axis.
inline Float3 in_voxels(float mm, Float3 voxel_mm) { return all_axes(mm) / voxel_mm; }

}  // namespace gpuseg::brain
