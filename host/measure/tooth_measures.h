// Measures teeth from their labels alone. docs/measurements.md defines the measures.
#pragma once

#include "gpuseg/results.h"
#include "host/measure/canal_system.h"
#include "host/tooth/cracks.h"

namespace gpuseg {

/// A tooth's shape holds its frame, surfaces, roots and canals, from which it is measured and drawn.
struct ToothShape : FramedTooth {
  CanalSystem system;
  i64 crown_core_voxels = 0;  // These voxels of dentine and pulp lie above the cervical plane.
};

/// Finds the shape of a tooth, which must not be empty. Waits for the GPU.
ToothShape find_shape(const DeviceRuns& tooth, const Grid& grid);

/// Measures one tooth. If the voxel size is unknown, it only counts the voxels.
Tooth measure_tooth(const LabelRuns& labels, const ToothShape& shape, const Geometry& geometry,
                    Executor& threads);

struct Teeth {
  Measurements measurements;
  std::vector<LabelRuns> labels = {};
  std::vector<ToothShape> shapes = {};
};

/// Separates the teeth of a label map and measures each. The teeth are ordered from the largest. If a GPU
/// fails, `all` is left as it was.
Teeth measure_teeth(LabelRuns&& all, const Geometry& geometry, Executor& executor);

/// Gives each tooth the number and the area of its cracks.
void measure_cracks(std::span<const tooth::Crack> cracks, const Geometry& geometry, Teeth& teeth);

}  // namespace gpuseg
