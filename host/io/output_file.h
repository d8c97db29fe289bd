// A file that appears whole or not at all: it is written beside its place under a hidden name, then renamed.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace gpuseg {

class OutputFile {
 public:
  /// If this is the temporary file of a writer that was killed, calls `before` and removes it. A live writer
  /// holds a lock.
  static bool remove_if_abandoned(const std::filesystem::path& file, const std::function<void()>& before);

  /// Makes the folder if it is missing.
  explicit OutputFile(std::filesystem::path path);
  /// Removes what was written, unless it was committed.
  ~OutputFile();

  void write(const void* data, std::size_t bytes);
  /// Brings out any error in writing, so that of several files none is committed unless all can be.
  void flush();
  void commit();

  /// For a library that writes the file itself, and for reporting its failure from errno.
  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }
  [[noreturn]] void fail() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_text_file(const std::filesystem::path& path, std::string_view text);

/// Throws an OutputError that names `--force` if `path` exists and `force` is not set.
void refuse_to_replace(const std::filesystem::path& path, bool force);

}  // namespace gpuseg
