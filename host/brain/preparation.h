// Preprocessing for the brain classifiers: cropping, bias-field correction, and intensity normalisation,
// which maps the three tissues' means to fixed values.
#pragma once

#include "host/brain/extraction.h"
#include "host/core/stage_times.h"
#include "kernels/brain/bias_fit.h"

namespace gpuseg::brain {

struct PreprocessedBrain {
  Grid scan;  // The grid on which the scan's file stores its voxels.
  /// The grid of all the volumes below. It reaches one voxel beyond the mask on every side, and its rows go
  /// on to whole words of 32 voxels.
  Grid grid;
  Int3 extent;  // The size of the grid without the padding of its rows.
  Mask mask;
  /// The mask, continued beyond the scan where the field of view cuts the brain. Intensities are kept there,
  /// so that a cut does not look like a surface.
  Mask extended;
  bool whole_head = false;  // Whether the mask was cut from a whole head.
  Float3 voxel_mm;
  IntensityScale scale;
  Volume<u16> corrected;        // The intensities after bias-field correction.
  Volume<u16> normalised;       // The normalised intensities, in 8.8 fixed point.
  Volume<u8> normalised_bytes;  // The normalised intensities, rounded to bytes.
  Float3 tissue_intensities;    // The mean corrected intensities of the three tissues, from dark to bright.
  float noise = 0;              // The standard deviation of the noise, in intensity units.
  /// This is Extraction::air_deviation, in the scan's values.
  Deferred<float> air_deviation = [] { return 0.0F; };
  BiasField field = {};
  Pending<FieldRange::Result> field_range = {};
  std::optional<HeadAnatomy> priors;  // The U-Net's result, if it was wanted and recognised a brain.
  bool fitted_with_priors = false;    // Whether the bias fit could use the priors, which takes T1 contrast.

  [[nodiscard]] Int3 size() const { return mask.size(); }
  /// Returns the box of the scan's voxels that holds the brain, with a margin of so many of the brain's.
  [[nodiscard]] Box box_in_scan(int margin = 0) const {
    return covering(Box::whole(extent).grown(margin), grid, scan).clipped(Box::whole(scan.size));
  }
  /// Keeps the bias field, and queues the search for its range.
  void set_field(const BiasField& fitted);
  /// Returns the bias field's range over the brain, as a share of the middle of that range. Waits for the
  /// GPU.
  [[nodiscard]] double non_uniformity() const;
  /// Resamples a volume from this brain's grid onto the scan's, with 0 around it. T is u8, u16 or float.
  template <class T>
  [[nodiscard]] Volume<T> to_scan(const Volume<T>& volume) const;
  /// Resamples a byte for each of the scan's voxels onto this brain's grid.
  [[nodiscard]] Volume<u8> from_scan(const std::vector<u8>& voxels) const;

  /// Divides `corrected` by a field, and normalises it by the three tissues' mean intensities.
  void normalise(const BiasField& by, Float3 tissues);
};

/// Extracts the brain, as `extract_brain` does with these arguments, and then corrects and normalises it.
/// Throws InputError if the scan is a mask or a label map.
PreprocessedBrain preprocess(DeviceScan& scan, const std::vector<u8>* mask, bool with_priors,
                             StageTimes& times);

/// Whether white matter is brighter than the cortex, and the cortex is brighter than CSF. Without priors, the
/// tissue that lies deep is taken for white matter.
bool has_t1_contrast(const PreprocessedBrain& brain);

/// Converts a length in millimetres to a number of voxels along each axis.
inline Float3 in_voxels(float mm, Float3 voxel_mm) { return all_axes(mm) / voxel_mm; }

}  // namespace gpuseg::brain
