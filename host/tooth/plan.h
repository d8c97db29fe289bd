// The plan: all that is decided on the overview and needed to label the scan at full resolution.
#pragma once

#include "host/tooth/appearance.h"
#include "host/tooth/teeth.h"

namespace gpuseg::tooth {

struct Plan {
  Volume<Decision> decisions;  // over the crop
  Box crop;                    // overview voxels, as are the next two
  Box zone;                    // the bounding box of all the teeth
  Box pulp;                    // the bounding box of the voxels that may be pulp
  int teeth = 0;
  Int3 bin;
  IntensityScale scale;
  float padding = NAN;
  Float3 smoothing;         // the Gaussian's σ, in the scan's voxels
  float pulp_contrast = 1;  // dentine minus pulp, in intensity units
  PcnnParameters network;   // of the pulse-coupled neural network (PCNN)
  float neutral;            // the stimulus at the intensity that divides pulp from dentine

  Estimates estimates;
  std::vector<std::string> warnings;

  Plan(const Overview& overview, const Box& region, const Options& options);

  /// Runs the Gaussian-filtering regularised level set (GFRLS), records its iteration count, and returns its
  /// inside.
  Mask run_level_set(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);
  /// Records the levels, noise and blur.
  void record_estimates(const Appearance& appearance, const Options& options);
  /// Assigns the next tooth number to the decisions in `tooth`, a piece of the crop.
  void add_tooth(const CroppedMask& tooth);
  [[nodiscard]] ToothIndexMap owners() const;
};

/// The default method: the surface by the level set, the cavity by ray casting, and each boundary halfway
/// between its tissues' levels. Throws InputError if there is no tooth.
Plan plan_default(const Overview& overview, const Options& options, StageTimes& times);
/// The method of Wang et al. (2016), with nothing added.
Plan plan_as_published(const Overview& overview, const Options& options, StageTimes& times);

/// Labels the scan at full resolution, slab by slab, and passes the labels to `sink`. Waits for the GPU after
/// each slab.
void label_slabs(const Plan& plan, DeviceScan& scan, const Options& options, const LabelSink& sink,
                 const Progress& progress);

}  // namespace gpuseg::tooth
