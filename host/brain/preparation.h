// Preprocessing for the brain classifiers: cropping, bias-field correction, and intensity normalisation,
// which maps the three tissues' means to fixed values.
#pragma once

#include "host/brain/region.h"
#include "host/core/stage_times.h"
#include "kernels/brain/bias_fit.h"

namespace gpuseg::brain {

/// What the network recognised.
struct Priors {
  HeadView view;
  IntensityScale scale;  // of the view's intensities
  GridMap to_cells;      // from the voxels of the brain's box

  [[nodiscard]] PriorsView of_voxels() const { return {view.probabilities.view(), to_cells}; }
};

/// All of it is on the grid to which `orientation` turns the scan, of `scan_size`.
struct PreprocessedBrain {
  Orientation orientation;
  Int3 scan_size;
  /// In the scan, and one voxel beyond the mask on every side. The volumes below cover it, with rows that go
  /// on to whole words of 32 voxels.
  Box box;
  Mask mask;
  /// The mask, and what continues it where the field of view cuts the brain. Intensities are kept there, so
  /// that a cut does not look like a surface.
  Mask extended;
  Float3 voxel_mm;
  Affine to_world;  // from the box's voxels
  IntensityScale scale;
  Volume<u16> corrected;        // intensities after bias-field correction
  Volume<u16> normalised;       // normalised intensities, in 8.8 fixed point
  Volume<u8> normalised_bytes;  // the same, rounded
  Float3 tissue_intensities;
  float unevenness = 0;  // see TissueIntensities
  float noise = 0;       // standard deviation, in intensity units
  BiasField field = {};
  std::optional<Priors> priors;
  bool fitted_with_priors = false;  // which needs T1 contrast

  [[nodiscard]] Int3 size() const { return mask.size(); }
  /// A volume of the brain's box on the scan's own grid, with 0 around it; and the reverse.
  [[nodiscard]] Volume<u8> to_scan(const Volume<u8>& in_box) const;
  [[nodiscard]] Volume<u8> from_scan(const std::vector<u8>& voxels) const;

  /// Divides `corrected` by a field, and normalises it by the three tissues' mean intensities.
  void normalise(const BiasField& by, Float3 tissues);
};

/// The region's view gives the priors, if they are wanted and it recognised a brain. Throws InputError if the
/// scan is a mask or a label map.
PreprocessedBrain prepare(Region region, bool with_priors, StageTimes& times);

/// Whether white matter is brighter than the cortex, and that than CSF. Without priors, white matter is what
/// lies deep.
Deferred<bool> has_t1_contrast(const PreprocessedBrain& brain);

/// A length in millimetres, as voxels along each axis.
inline Float3 in_voxels(float mm, Float3 voxel_mm) { return all_axes(mm) / voxel_mm; }

}  // namespace gpuseg::brain
