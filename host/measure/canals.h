// Measures the root canals in cross-sections perpendicular to a tooth's long axis. Lengths are in mm.
#pragma once

#include "host/measure/pose.h"

namespace gpuseg {

struct Canal {
  Float3 centre;
  double area = 0;
  double major_diameter = 0, minor_diameter = 0;  // of the ellipse with the same second moments
};

struct Section {
  double from_apex = 0;
  std::vector<Canal> canals;  // largest first
};

/// Sections from the apex to the cervical plane, every 0.5 mm. That step is scaled by powers of ten until the
/// tooth is 10 to 100 steps long.
std::vector<Section> find_canals(const LabelRuns& tooth, Float3 voxel_mm, const Pose& pose);

}  // namespace gpuseg
