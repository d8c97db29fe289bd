// Parses the ImageJ, OME or tifffile metadata in a TIFF file's ImageDescription tag.
#pragma once

#include <string_view>

#include "host/io/scan_reader.h"

namespace gpuseg {

struct StackDescription {
  std::string format = "TIFF stack";
  i64 slices = 0;        // The number of slices is 0 if the description gives none.
  Spacing voxel_size{};  // The voxel's sides are in mm, or 0 if the description gives none.
  float slope = 1, intercept = 0;
};

/// Parses a stack's description, and throws InputError for several channels or time points. TIFF's
/// resolution, `pixels_per_unit`, counts only with an ImageJ unit, since many programs write a meaningless 72
/// dpi.
StackDescription parse_stack_description(std::string_view text, std::array<double, 2> pixels_per_unit,
                                         Int3 page);

}  // namespace gpuseg
