// Brain extraction (skull stripping) for a T1 scan of a whole head.
#pragma once

#include <optional>

#include "kernels/core/volume.h"

namespace gpuseg::brain {

/// A quick test on `present`, the voxels that are not background. A head is larger than any brain, unless the
/// field of view cuts it.
bool may_be_whole_head(const Mask& present, Float3 voxel_mm);

/// The brain's mask, or nothing if little tissue lies around the brain, so that the scan is already stripped.
/// Throws InputError if there is no brain.
std::optional<Mask> extract_brain(const Volume<u16>& intensities, Float3 voxel_mm);

}  // namespace gpuseg::brain
