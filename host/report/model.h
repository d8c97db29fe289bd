// Reduces a tooth to the points and lines that the report turns in 3D.
#pragma once

#include "host/measure/tooth_measures.h"

namespace gpuseg::report {

/// Each point has three bytes: its place in the tooth's frame from the tooth's middle, scaled to fit ±127.
struct PointCloud {
  std::vector<std::int8_t> surface, canal_walls;
  /// The main canals' centre lines come first, and then those of the accessory canals.
  std::vector<std::vector<std::int8_t>> centre_lines;
};

PointCloud point_cloud_of(const ToothShape& tooth);

}  // namespace gpuseg::report
