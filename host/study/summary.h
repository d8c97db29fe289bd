// Writes the tables and the report's page, which gather the scans of a result folder.
#pragma once

#include "gpuseg/settings.h"
#include "host/study/folder_index.h"

namespace gpuseg {

/// Writes the tables and the page from the folder's files as they are now, and measures any edited labels.
/// Processes that share the folder take turns, so the last one to finish leaves the tables complete. A page
/// that gpuseg did not write is replaced only with `force`.
void write_summary(const std::filesystem::path& folder, FolderIndex& index, bool force, int threads,
                   Session session);

}  // namespace gpuseg
