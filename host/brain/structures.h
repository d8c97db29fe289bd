// Divides a brain's labels into its main structures.
#pragma once

#include "host/brain/preparation.h"
#include "host/core/tissues.h"

namespace gpuseg::brain {

/// The labels of a map of structures.
std::vector<Tissue> structure_names();

/// `labels` are 1 CSF, 2 grey and 3 white matter, and cover the brain's box, as the result does.
Volume<u8> find_structures(const Mask& mask, const Priors& priors, const Volume<u8>& labels);

}  // namespace gpuseg::brain
