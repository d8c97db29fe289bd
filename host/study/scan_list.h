// A text file that lists scans, as any editor, PowerShell or "Copy as path" writes it.
#pragma once

#include <filesystem>
#include <vector>

namespace gpuseg {

/// One path a line, in UTF-8 or UTF-16, with or without quotes, and with either kind of slash. A relative
/// path that is not in the current folder is looked for beside the list. `file` may be a pipe. Throws
/// InputError.
std::vector<std::filesystem::path> scans_listed_in(const std::filesystem::path& file);

}  // namespace gpuseg
