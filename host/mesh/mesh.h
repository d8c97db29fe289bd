// Writes the surfaces of labels as STL files, in the world's coordinates in mm.
#pragma once

#include "gpuseg/results.h"
#include "host/core/tissues.h"
#include "host/labels/label_runs.h"
#include "kernels/core/executor.h"

namespace gpuseg::mesh {

struct Source {
  const LabelRuns& labels;
  const Geometry& geometry;  // The geometry must state a voxel size.
  const std::vector<Tissue>& tissues;

  [[nodiscard]] double volume_mm3(i64 count) const {
    return geometry.volume_mm3(static_cast<double>(count)).value();
  }
};

/// Writes NAME_enamel.stl and so on beside `path`, for each tissue that is present. A failure writes none.
std::vector<MeshPart> write_surfaces(const Source& source, const std::filesystem::path& path,
                                     i64 max_triangles, bool force, Executor& threads);

}  // namespace gpuseg::mesh
