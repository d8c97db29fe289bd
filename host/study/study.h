// The scans of one call, and the names that their results get.
#pragma once

#include "host/study/job.h"

namespace gpuseg {

struct Entry {
  std::filesystem::path scan;
  Json input;
  std::string name;  // in a BIDS derivative, with its folders in front
  Json earlier;      // the sidecar that has this name, or null
};

struct Study {
  std::vector<Entry> entries;
  bool is_bids = false;

  /// With `find_bids`, a folder that is a BIDS dataset stands for its T1 scans. A scan given twice counts
  /// once.
  Study(const std::vector<std::filesystem::path>& paths, const std::filesystem::path& results,
        bool find_bids);
};

/// The paths in a file with one on each line, as any editor, PowerShell or "Copy as path" writes them.
/// Relative ones are looked for beside the list if they are not in the current folder.
std::vector<std::filesystem::path> read_scan_list(const std::filesystem::path& file);

}  // namespace gpuseg
