// Parses the logs that micro-CT scanners write beside their pictures: Bruker's .log, Nikon's .xtekct and
// Waygate's .pca.
#pragma once

#include <array>
#include <string>

#include "host/core/text.h"

namespace gpuseg {

/// Holds what a scanner's log states. A field that the log lacks is 0 or empty.
struct ScannerLog {
  using PictureSize = std::array<i64, 2>;  // A picture's size is its width and height in pixels.

  // These fields describe the slices that NRecon has reconstructed.
  double pixel_mm = 0;
  i64 step = 1;  // The step is the distance between slices, in pixels.
  i64 sections = 0, first_section = 0;
  PictureSize slice_size{};
  std::string slice_prefix;  // The log gives the start of the slices' file names, here in lower case.

  i64 projections = 0;
  PictureSize projection_size{};

  bool operator==(const ScannerLog&) const = default;
};

/// Returns the fields under each heading of a scanner's file, by the heading in lower case with its brackets.
/// The text may have decimal commas, and be in UTF-8, UTF-16 or a Windows code page.
std::map<std::string, Fields> ini_sections(std::string text);

ScannerLog parse_scanner_log(std::string text);

}  // namespace gpuseg
