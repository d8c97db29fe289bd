// Finds the brain in a T1 scan of a whole head.
#pragma once

#include <optional>

#include "kernels/core/volume.h"

namespace gpuseg::brain {

/// A quick test on `present`, the voxels that are not background. A head is larger than any brain, unless the
/// field of view cuts it.
bool may_be_whole_head(const Mask& present, Float3 voxel_mm);

/// Nothing if little tissue lies around the brain, which is then stripped already. An Error if there is no
/// brain.
std::optional<Mask> extract_brain(const Volume<u16>& intensities, Float3 voxel_mm);

}  // namespace gpuseg::brain
