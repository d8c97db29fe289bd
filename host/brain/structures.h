// Divides a brain's labels into its main structures.
#pragma once

#include "host/brain/preparation.h"
#include "host/core/tissues.h"

namespace gpuseg::brain {

/// Returns the number, name and colour of each structure.
std::vector<Tissue> structure_names();

/// Returns each voxel's structure, for a brain that has priors. The `labels` are 1 CSF, 2 grey and 3 white
/// matter. They and the result lie on the brain's grid.
Volume<u8> find_structures(const PreprocessedBrain& brain, const Volume<u8>& labels);

}  // namespace gpuseg::brain
