// An output file appears whole or not at all: it is written under a hidden name, and then renamed.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace gpuseg {

class OutputFile {
 public:
  /// If `file` is a temporary file that no live writer has locked, calls `before`, removes it and returns
  /// true.
  static bool remove_if_abandoned(const std::filesystem::path& file, const std::function<void()>& before);

  /// Opens the temporary file, and makes its folder if that is missing.
  explicit OutputFile(std::filesystem::path path);
  /// Removes the temporary file, unless it was committed.
  ~OutputFile();

  void write(const void* data, std::size_t bytes);
  /// Throws any pending write error, so that a caller can check several files before it commits one.
  void flush();
  /// Flushes the file, and waits until its bytes are on the disk.
  void sync();
  void commit() { commit_as(path_); }
  /// Renames the temporary file to `path`, which must be in the same folder.
  void commit_as(const std::filesystem::path& path);

  /// Returns the path of the hidden file that holds the bytes until they are committed.
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

  /// A library that writes the file itself uses `descriptor`, and `fail` throws an OutputError from errno.
  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }
  [[noreturn]] void fail() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Waits until the folder's renames are on the disk, where its file system can do that.
void sync_folder(const std::filesystem::path& folder);

/// Returns a file's bytes, or an empty string if it cannot be read.
std::string read_whole_file(const std::filesystem::path& path);
void write_text_file(const std::filesystem::path& path, std::string_view text);
/// Writes a file that appears under its name only once its bytes are on the disk.
void write_synced_file(const std::filesystem::path& path, std::string_view text);

/// Throws OutputError if `path` exists and `force` is not set.
void refuse_to_replace(const std::filesystem::path& path, bool force);

}  // namespace gpuseg
