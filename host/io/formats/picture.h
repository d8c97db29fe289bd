// Decodes one 2D slice from a TIFF, PNG, BMP or JPEG file.
#pragma once

#include <filesystem>
#include <vector>

#include "host/io/samples.h"

namespace gpuseg {

struct Picture {
  Int3 size;
  SampleType type;  // The samples are in this machine's byte order.
  std::vector<u8> samples;
  /// The file's palette runs evenly from white to black, so each sample is 255 less its stored index.
  bool has_inverted_palette = false;

  /// Reduces `channels` samples a pixel to one. The last of 2 or 4 is alpha, and is dropped. Throws
  /// InputError if red, green and blue differ.
  void to_single_channel(int channels);
  /// Converts the samples to voxels in `out`. Throws InputError unless it has the size and type of `first`.
  void store(const Picture& first, void* out) const;
};

/// Returns whether a palette of 256 greys runs evenly from white to black.
template <class GreyOf>
bool is_inverted_ramp(const GreyOf& grey_of) {
  for (int index = 0; index < 256; ++index) {
    if (grey_of(index) != 255 - index) return false;
  }
  return true;
}

/// Decodes a picture, whatever its extension. Throws InputError for a damaged file or a multi-page TIFF.
Picture read_picture(const std::filesystem::path& path);

}  // namespace gpuseg
