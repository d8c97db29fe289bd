// A preview holds what the report needs to show one scan, beside its pictures. It is stored in the sidecar.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/image/atlas.h"

namespace gpuseg::report {

struct Histogram {
  double low = 0, step = 0;  // The first bin's start and the bins' width are in the scan's values.
  std::vector<i64> counts;
};

/// A layout says where in the scan the report's slices were taken.
struct Layout {
  Atlas atlas = {};
  std::array<std::string, Atlas::kStacks> captions = {};
  Int3 scan_size = {};
  Float3 voxel_mm = {};
  float pixel_mm = 0;  // Slices in a tooth's frame have square pixels of this width. Others have 0 here.
};

/// These further label maps of a brain lie on the same slices as its tissues. Each is a deflate stream, or
/// empty.
struct Overlays {
  std::vector<u8> structures, template_labels;
};

struct Preview {
  Layout layout;
  Histogram histogram;
};

}  // namespace gpuseg::report
