#include "host/measure/scan_info.h"

#include "host/measure/volumes.h"

namespace gpuseg {

ScanInfo scan_info(ScanReader& scan) {
  float lowest = INFINITY;
  float highest = -INFINITY;
  double sum = 0;
  i64 count = 0;
  for (int z = 0; z < scan.header().geometry.size.z; ++z) {
    for (const float value : read_values(scan, z, 1)) {
      if (!std::isfinite(value)) continue;
      lowest = min(lowest, value);
      highest = max(highest, value);
      sum += value;
      ++count;
    }
  }
  const auto& [geometry, encoding, format, notes, viewer] = scan.header();
  if (count == 0) lowest = highest = NAN;
  return {format,
          voxel_of(geometry.size),
          geometry.spacing_mm(),
          lowest,
          highest,
          sum / static_cast<double>(count),
          notes};
}

}  // namespace gpuseg
