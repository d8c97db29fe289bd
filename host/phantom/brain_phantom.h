// Simulates a T1-weighted MRI scan of a folded brain. Labels: 1 CSF, 2 grey matter, 3 white matter.
#pragma once

#include "host/phantom/phantom.h"

namespace gpuseg::phantom {

/// Lengths are in mm. The defaults are an ordinary adult in an ordinary scan.
struct BrainSpec {
  static constexpr float kWhiteMatter = 3000;  // white matter's stored intensity

  u64 seed = 1;
  Float3 voxel_mm = all_axes(1.0F);

  float cortex = 3;         // thickness
  float sulcus = 0.6F;      // half-width; it varies, and closes the sulcus where it falls below 0
  float fold = 26;          // wavelength: about two gyri
  float ventricles = 1;     // a factor on their width
  float nuclei = 0.3F;      // the fraction of white matter in the deep nuclei
  float roughness = 0.25F;  // the standard deviation of all boundaries' displacement
  float margin = 2.5F;      // CSF that the mask keeps around the brain; below 0 it cuts the cortex
  bool whole_head = false;  // with skull and scalp, and not masked

  float csf = 0.28F;  // signals, relative to white matter's
  float grey_matter = 0.7F;
  float unevenness = 0.3F;  // variation of the signal within each tissue: 0 for none, about 1 in real scans
  float vessels = 0.05F;  // vessels and membranes move the outer CSF's signal this far towards grey matter's
  float blur = 0.5F;      // the Gaussian's standard deviation, in voxels
  float noise = 0.03F;    // Rician; its σ relative to white matter's signal
  float non_uniformity = 0.2F;  // the bias field's range over the brain: 0.2 is from 0.9 to 1.1

  /// A random draw from the range of anatomies, scanners and masks that the built-in model is trained on.
  static BrainSpec varied(u64 seed);
};

/// Only the host threads of `threads` are used. The result does not depend on their number.
Phantom make_brain(const BrainSpec& spec, Executor& threads);

}  // namespace gpuseg::phantom
