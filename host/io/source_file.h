// Lists and opens the files of a folder or of a zip archive in the same way. Failures throw InputError.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "host/io/memory_file.h"

namespace gpuseg {

struct SourceFile {
  std::filesystem::path name;    // Messages show a file's name relative to its folder or archive.
  std::filesystem::path stored;  // The stored path is that of the file itself, or of its archive.
  u64 bytes = 0;
  /// A member of an archive is found by its offset and number in the archive's directory.
  std::optional<std::array<u64, 2>> member = {};

  static SourceFile on_disk(const std::filesystem::path& file, const std::filesystem::path& name);

  /// Opens the file. A member of an archive is unpacked into memory, with zeros after its first `head` bytes.
  [[nodiscard]] OpenFile open(u64 head = ~u64{0}) const;
  [[nodiscard]] std::string start(std::size_t count) const;
};

/// Both functions return the files sorted by name, without the hidden ones.
std::vector<SourceFile> files_in_folder(const std::filesystem::path& folder, bool with_subfolders);
std::vector<SourceFile> files_in_zip(const std::filesystem::path& archive);

}  // namespace gpuseg
