// What ImageJ and OME write into a TIFF file's description.
#pragma once

#include <string_view>

#include "host/io/scan_reader.h"

namespace gpuseg {

struct StackDescription {
  std::string format = "TIFF stack";
  i64 slices = 0;        // 0 if it does not say
  Spacing voxel_size{};  // mm; 0 where it does not say
  float slope = 1, intercept = 0;
};

/// An Error for channels or time points. TIFF's own resolution is no voxel size: programs fill in 72 dpi.
StackDescription parse_stack_description(std::string_view text, std::array<double, 2> pixels_per_unit);

}  // namespace gpuseg
