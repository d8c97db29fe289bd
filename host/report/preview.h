// What the report needs to show one scan, beside its pictures. It is stored in the scan's sidecar.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg::report {

/// One slice in the picture of slices.
struct TileLayout {
  int left = 0;                    // pixels
  std::array<int, 2> size{};       // pixels
  std::array<double, 2> extent{};  // mm
  int axis = 0, index = 0;         // which slice of the scan it is
};

struct SliceLayout {
  std::array<int, 2> size{};  // pixels
  bool placed = false;        // whether the scan has a place in the world, by which the slices were turned
  std::vector<std::pair<std::string, std::string>> colours = {};  // by tissue
  std::vector<TileLayout> tiles = {};
};

struct Histogram {
  double low = 0, step = 0;  // in the scan's values
  std::vector<i64> counts;
};

struct Preview {
  SliceLayout slices;
  Histogram histogram;
};

}  // namespace gpuseg::report
