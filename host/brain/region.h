// Finds the brain mask of a scan: given by the user, taken from a stripped scan, or extracted from a whole
// head.
#pragma once

#include <optional>

#include "host/core/error.h"
#include "host/device/device_scan.h"
#include "kernels/image/intensity.h"

namespace gpuseg::brain {

struct Region {
  StoredView values;
  Mask mask;               // on the scan's grid
  bool extracted = false;  // the scan showed a whole head
  /// The voxel size by which lengths are turned into voxels. Where the header's is missing, or would make the
  /// brain far too large or small for a person's, it is scaled to one that fits. It never reaches an output.
  Float3 voxel_mm;
};

/// `given` has a byte for each voxel of the scan. Without it, a stripped scan's brain is what is not
/// background, and a whole head's is extracted. Throws InputError if the scan is too large or shows no brain.
Region find_region(DeviceScan& scan, const std::vector<u8>* given);

inline InputError not_a_scan() {
  return input_error(
      "is a mask or a label map, not a scan; give those to --mask or to `gpuseg train --labels`");
}

/// A scale on which intensity is proportional to the MR signal, as far as its zero can be estimated, with
/// headroom for bias correction. Throws InputError if the values in `mask` are all alike.
IntensityScale signal_scale(Executor& executor, const StoredView& values, const Mask& mask);

}  // namespace gpuseg::brain
