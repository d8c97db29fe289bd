// The bytes of a file, which may be compressed, read forwards in bounded memory.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

#include "kernels/core/portable.h"

struct inflate_state;  // NOLINT(readability-identifier-naming)

namespace gpuseg {

/// kAsItBegins looks for gzip's first bytes, since browsers and people change what a name says.
enum class Compression { kNone, kGzip, kZlib, kAsItBegins };

class InputFile {
 public:
  /// Positions count from `start`, after any decompression.
  explicit InputFile(const std::filesystem::path& path, Compression compression = Compression::kAsItBegins,
                     u64 start = 0);
  ~InputFile();

  /// No more bytes than this can come out of the file.
  [[nodiscard]] u64 max_bytes() const;
  /// Fewer than `bytes` only at the end of the file.
  std::size_t read_some(void* out, std::size_t bytes);
  /// An Error if the file ends first.
  void read(void* out, std::size_t bytes);
  /// The same from `position`. Several threads may do this at once unless the file is compressed.
  void read_at(u64 position, void* out, std::size_t bytes);
  [[nodiscard]] bool is_compressed() const { return gzip_ != nullptr; }
  /// Up to `most` bytes.
  std::string read_text(std::size_t most);
  [[nodiscard]] u64 position() const { return position_; }
  void seek(u64 position);
  /// Reads a gzipped file to its end, where its checksum is.
  void verify();

 private:
  void seek_stored(u64 position);
  void restart();
  std::size_t read_stored(void* out, std::size_t bytes);
  std::size_t inflate(u8* out, std::size_t bytes);
  void skip(u64 bytes);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Compression compression_;
  u64 start_;
  u64 file_bytes_ = 0;  // from the start
  u64 position_ = 0;
  std::unique_ptr<inflate_state> gzip_;  // null for a plain file
  std::vector<u8> compressed_;
};

}  // namespace gpuseg
