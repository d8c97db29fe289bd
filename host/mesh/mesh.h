// Surfaces and finite-element models of labels, in the world's coordinates in mm.
#pragma once

#include "gpuseg/results.h"
#include "host/core/tissues.h"
#include "host/labels/label_runs.h"
#include "kernels/core/executor.h"

namespace gpuseg::mesh {

struct Source {
  const LabelRuns& labels;
  const Geometry& geometry;  // with a voxel size
  const std::vector<Tissue>& tissues;
};

/// Writes NAME_enamel.stl and so on, beside `path`, for each tissue that is present: all of them, or none.
std::vector<MeshPart> write_surfaces(const Source& source, const std::filesystem::path& path,
                                     i64 max_triangles, bool force, Executor& threads);

/// The edge that makes about 30,000 elements of these labels, in mm.
double default_element_size(const Source& source);
/// Writes one tooth as cubic elements, for Abaqus or CalculiX.
std::vector<MeshPart> write_elements(const Source& tooth, const std::filesystem::path& path,
                                     double element_mm, bool force, Executor& threads);

}  // namespace gpuseg::mesh
