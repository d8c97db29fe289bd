// The NAME that each scan's result files begin with.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuseg {

/// A scan's file or folder name, without extensions and without a BIDS `_T1w` suffix. Scans that would share
/// a name get as many of their parent folders' names in front as it takes to tell them apart. `earlier`
/// holds, for each scan, the name that its results already have, which it keeps, or "". The paths are
/// absolute and distinct.
std::vector<std::string> result_names(const std::vector<std::filesystem::path>& scans,
                                      const std::vector<std::string>& earlier);

}  // namespace gpuseg
