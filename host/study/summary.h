// The tables and the page that gather the scans of a result folder.
#pragma once

#include <filesystem>

namespace gpuseg {

/// Makes them afresh from the folder's records. Processes that share the folder take turns, so the last to
/// finish leaves them complete. Files of those names that gpuseg did not write are replaced only with
/// `force`.
void write_summary(const std::filesystem::path& folder, bool force);

}  // namespace gpuseg
