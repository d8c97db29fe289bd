// Surfaces and finite-element models of labels, in the world's coordinates in mm.
#pragma once

#include "host/core/tissues.h"
#include "host/labels/label_runs.h"
#include "kernels/core/executor.h"

namespace gpuseg::mesh {

struct Source {
  const LabelRuns& labels;
  const Geometry& geometry;  // with a voxel size
  const std::vector<Tissue>& tissues;
};

/// What was written of one tissue.
struct Part {
  std::string name;  // of the file, or of the element set
  i64 count = 0;     // of triangles or elements
  double volume = 0;
  double labelled_volume = 0;
};

/// In a file: CAD programs turn each into a face of a solid, and refuse or stall beyond about this.
inline constexpr i64 kMaxTriangles = 500'000;

/// Writes NAME_enamel.stl and so on, beside `path`, for each tissue that is present: all of them, or none.
std::vector<Part> write_surfaces(const Source& source, const std::filesystem::path& path, i64 max_triangles,
                                 bool force, Executor& threads);

/// The edge that makes about 30,000 elements of these labels, in mm.
double default_element_size(const Source& source);
/// One tooth, for Abaqus or CalculiX.
std::vector<Part> write_elements(const Source& tooth, const std::filesystem::path& path, double element_mm,
                                 bool force, Executor& threads);

}  // namespace gpuseg::mesh
