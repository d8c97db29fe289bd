// One slice, from a file or from a page of a TIFF file.
#pragma once

#include <filesystem>
#include <vector>

#include "host/io/samples.h"

namespace gpuseg {

struct Picture {
  Int3 size;
  SampleType type;  // in this machine's byte order
  std::vector<u8> samples;

  /// Reduces `channels` samples a pixel to one. The last of 2 or 4 is alpha; the others must be equal.
  void keep_grey(int channels);
  /// Stores its voxels in `out`. An Error unless it has the size and type of `first`.
  void store(const Picture& first, void* out) const;
};

/// By its first bytes: TIFF, PNG or BMP.
Picture read_picture(const std::filesystem::path& path);

}  // namespace gpuseg
