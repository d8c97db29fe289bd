// Tells whether an input has changed since it was labelled.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

/// An absolute path with its folders' links resolved. A link keeps its own name, which is the one that users
/// know.
std::filesystem::path resolved_path(const std::filesystem::path& path);

struct FileStamp {
  std::string path;
  u64 bytes = 0;                        // of all the scan's files
  i64 modified_us = 0, changed_us = 0;  // the latest of their mtimes, and of their ctimes
  std::string content = {};             // their digest; empty until it is asked for, and in format 1
  std::string relative = {};            // the path from the result folder

  /// Reads no file's content. Throws nothing: what cannot be read is reported when it is opened.
  static FileStamp of(const std::filesystem::path& scan);
  [[nodiscard]] FileStamp with_content() const;
  /// These forms take the scan's files from `find_scan`, so that its folder is not surveyed again.
  static FileStamp of(const std::filesystem::path& scan, const std::vector<std::filesystem::path>& files);
  [[nodiscard]] FileStamp with_content(const std::vector<std::filesystem::path>& files) const;

  /// Whether `now` is of the very files that were stamped, so that they need not be read to compare them.
  [[nodiscard]] bool is_untouched(const FileStamp& now) const {
    return path == now.path && bytes == now.bytes && modified_us == now.modified_us &&
           changed_us == now.changed_us;
  }
  /// Whether `now` has the same content, wherever it lies. It gets its `content`, if that has to be read. A
  /// stamp without one goes by size and time.
  bool matches(FileStamp& now) const;
};

}  // namespace gpuseg
