// Tells whether an input has changed since it was labelled.
#pragma once

#include <filesystem>
#include <string>

#include "kernels/core/portable.h"

namespace gpuseg {

/// An absolute path with its folders' links resolved. A link keeps its own name, which is the one that users
/// know.
std::filesystem::path resolved_path(const std::filesystem::path& path);

struct FileStamp {
  std::string path;
  u64 bytes = 0;        // of all the scan's files
  i64 modified_us = 0;  // of the newest

  /// Throws nothing: what cannot be read is reported when it is opened.
  static FileStamp of(const std::filesystem::path& scan);
  bool operator==(const FileStamp&) const = default;
};

}  // namespace gpuseg
