// Reads a text file that lists scans, as an editor, PowerShell or Windows' "Copy as path" writes it.
#pragma once

#include <filesystem>
#include <vector>

namespace gpuseg {

/// Returns the path on each line of a UTF-8 or UTF-16 file or pipe. Paths may have quotes and backslashes.
/// A relative path is looked for in the current folder, and then beside the list. Throws InputError.
std::vector<std::filesystem::path> scans_listed_in(const std::filesystem::path& file);

}  // namespace gpuseg
