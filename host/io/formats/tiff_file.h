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
  /// Returns a copy with a libtiff handle of its own, for another thread. A plain copy shares the handle.
  [[nodiscard]] TiffFile reopened() const;

  /// Returns the number of pages, not counting thumbnails.
  [[nodiscard]] int pages() const { return static_cast<int>(pages_.size()); }
  Picture read(int page);

  /// The description and the resolution are those of the first page.
  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] std::array<double, 2> pixels_per_unit() const { return pixels_per_unit_; }
  /// Returns the file offset of the first page's pixels, if they are uncompressed strips of one channel.
  [[nodiscard]] std::optional<u64> raw_offset() const { return raw_offset_; }
  [[nodiscard]] bool is_swapped() const;

 private:
  template <class T>
  T field(u32 tag) const;
  void read_blocks(Picture& picture, int channels);
  void apply_palette(Picture& picture);

  std::shared_ptr<tiff> tiff_;
  u64 file_bytes_;
  std::vector<u64> pages_;  // Each page is known by the file offset of its directory.
  std::string description_;
  std::array<double, 2> pixels_per_unit_{};
  std::optional<u64> raw_offset_;
};

}  // namespace gpuseg
