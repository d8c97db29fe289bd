// Tells whether an input has changed since it was labelled.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

/// Returns the absolute path with links to folders resolved. A link at the end of the path keeps its name.
/// Links are followed even if their targets are offline.
std::filesystem::path resolved_path(const std::filesystem::path& path);

/// Returns whether any of a scan's files is missing or unreadable, as it is while its disk is offline.
bool is_out_of_reach(const std::vector<std::filesystem::path>& files);

struct FileStamp {
  std::string path;
  u64 bytes = 0;                        // This is the total size of the scan's files.
  i64 modified_us = 0, changed_us = 0;  // These are the latest mtime and ctime of the scan's files.
  std::string content = {};             // The files' digest is empty until computed, and in format 1.
  std::string relative = {};            // This is the scan's path relative to the result folder.

  /// Stamps a scan by its files' sizes and times, without reading them. Missing files are not an error.
  static FileStamp of(const std::filesystem::path& scan);
  [[nodiscard]] FileStamp with_content() const;
  /// These forms take the scan's files from `find_scan`, so that its folder is not surveyed again.
  static FileStamp of(const std::filesystem::path& scan, const std::vector<std::filesystem::path>& files);
  [[nodiscard]] FileStamp with_content(const std::vector<std::filesystem::path>& files) const;

  /// Returns whether `now` has the same path, size and times, so that the files need not be read.
  [[nodiscard]] bool is_untouched(const FileStamp& now) const {
    return path == now.path && bytes == now.bytes && modified_us == now.modified_us &&
           changed_us == now.changed_us;
  }
  /// Returns whether `now` has the same content, wherever it lies, and fills in its digest if that is needed.
  /// A stamp of format 1 has no digest. Its own file tells the content if that is unchanged, and otherwise
  /// the size must agree, and either the time or, for a copy, the file's name.
  bool matches(FileStamp& now) const;
};

}  // namespace gpuseg
