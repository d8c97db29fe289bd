// Looks for signs, in a brain's scan and labels, that a person should check them.
#pragma once

#include "host/brain/preparation.h"

namespace gpuseg::brain {

/// Returns a warning for each failed check, which says what to look at. The `labels` come from the built-in
/// model, and lie on the brain's grid.
std::vector<std::string> check_quality(const PreprocessedBrain& brain, const Volume<u8>& labels);

}  // namespace gpuseg::brain
