// What the measurements of teeth and brains share: tissue volumes, and rounding.
#pragma once

#include "gpuseg/results.h"
#include "host/core/geometry.h"
#include "host/core/text.h"
#include "host/core/tissues.h"

namespace gpuseg {

/// To five digits, which is more than any measure is good for. NaN is not measured.
inline Measure rounded(double value) { return round_to_digits(value, 5); }

/// `counts` has the voxels by label.
inline std::vector<TissueVolume> tissue_volumes(const std::vector<Tissue>& tissues,
                                                const std::vector<i64>& counts, const Geometry& geometry) {
  std::vector<TissueVolume> volumes;
  volumes.reserve(tissues.size());
  for (const auto& [label, name, colour] : tissues)
    volumes.push_back({name, label, counts[label], geometry.volume_mm3(static_cast<double>(counts[label]))});
  return volumes;
}

inline Voxel voxel_of(Int3 p) { return {p.x, p.y, p.z}; }
inline VoxelBox voxel_box_of(const Box& box) { return {voxel_of(box.low), voxel_of(box.high - all_axes(1))}; }

}  // namespace gpuseg
