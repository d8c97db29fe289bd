// Signs in a brain's scan and labels that they should be looked at.
#pragma once

#include "host/brain/preparation.h"

namespace gpuseg::brain {

/// For the built-in model's `labels`, which cover the brain's box. Each reason says what to look at.
Deferred<std::vector<std::string>> check_quality(const PreprocessedBrain& brain, const Volume<u8>& labels);

}  // namespace gpuseg::brain
