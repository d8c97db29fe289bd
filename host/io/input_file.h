// Reads a plain, gzip or zlib file as a stream of bytes, in bounded memory. Failures throw InputError.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

#include "host/io/read_digest.h"
#include "host/io/split_inflater.h"

namespace gpuseg {

/// kDetect looks for gzip's magic bytes, since a file's extension may be wrong. kZlib takes gzip too, as ITK
/// does.
enum class Compression { kNone, kGzip, kZlib, kDeflate, kDetect };

class InputFile {
 public:
  /// The stream begins at byte `start` of the file. Positions are offsets into it, after any decompression.
  explicit InputFile(const std::filesystem::path& path, Compression compression = Compression::kDetect,
                     u64 start = 0);
  ~InputFile();

  /// Returns an upper bound on the stream's length in bytes, which is exact for a plain file.
  [[nodiscard]] u64 max_bytes() const;
  /// Returns the number of bytes read, which is less than `bytes` only at the end of the file.
  std::size_t read_some(void* out, std::size_t bytes);
  /// Reads exactly `bytes` bytes, and throws InputError if the file ends first.
  void read(void* out, std::size_t bytes);
  /// Reads exactly `bytes` bytes from `position`. Threads may do so at once unless the file is compressed.
  void read_at(u64 position, void* out, std::size_t bytes);
  [[nodiscard]] bool is_compressed() const { return inflater_ != nullptr; }
  /// Returns the next `limit` bytes of the stream, or fewer at its end.
  std::string read_text(std::size_t limit);
  [[nodiscard]] u64 position() const { return position_; }
  /// Seeking backwards in a compressed file decompresses it again from its start.
  void seek(u64 position);
  /// Reads a compressed file to its end, to check its checksum, and returns how many bytes that took.
  u64 verify();

 private:
  void seek_raw(u64 position);
  void restart();
  std::size_t read_raw(void* out, std::size_t bytes);
  /// Inflates a batch on the threads that are lent, if there are any and it pays.
  bool inflate_ahead();
  std::size_t inflate(u8* out, std::size_t bytes);
  void skip(u64 bytes);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  ReadDigest::Tap tap_;
  Compression compression_;
  u64 start_;
  u64 file_bytes_ = 0;  // The stored length in bytes runs from `start_` to the end of the file.
  u64 position_ = 0;
  u64 raw_position_ = 0;                     // The next stored byte lies this far from `start_`.
  std::unique_ptr<inflate_state> inflater_;  // A plain file has no inflater.
  std::vector<u8> compressed_;
  std::unique_ptr<SplitInflater> split_;
};

}  // namespace gpuseg
