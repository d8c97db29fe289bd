// Reads the pages of a TIFF or BigTIFF file with libtiff. Failures throw InputError.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "host/io/formats/picture.h"

struct tiff;

namespace gpuseg {

/// Turns off libtiff's messages on stderr, for the whole process. Its return values report every failure.
void silence_libtiff();

class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path);
  /// Opens the file again, for another thread, without searching it for its pages.
  TiffFile(const TiffFile& other);
  TiffFile(TiffFile&&) = default;
  TiffFile& operator=(const TiffFile&) = delete;

  /// Thumbnails do not count.
  [[nodiscard]] int pages() const { return static_cast<int>(pages_.size()); }
  Picture read(int page);

  /// These describe the first page.
  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] std::array<double, 2> pixels_per_unit() const { return pixels_per_unit_; }
  /// The file offset of its pixels, if they are uncompressed strips of one channel.
  [[nodiscard]] std::optional<u64> raw_offset() const { return raw_offset_; }
  [[nodiscard]] bool is_swapped() const;

 private:
  using Handle = std::unique_ptr<tiff, void (*)(tiff*)>;

  static Handle open(const char* path);
  template <class T>
  T field(u32 tag) const;
  void read_blocks(Picture& picture, int channels);
  void apply_palette(Picture& picture);

  Handle tiff_;
  u64 file_bytes_;
  std::vector<u64> pages_;  // the offsets of their directories
  std::string description_;
  std::array<double, 2> pixels_per_unit_{};
  std::optional<u64> raw_offset_;
};

}  // namespace gpuseg
