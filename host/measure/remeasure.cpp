#include "host/measure/remeasure.h"

#include "host/measure/records.h"
#include "kernels/image/resample.h"

namespace gpuseg {
namespace {

BrainMeasures measure_on(ScanReader& reader, const LabelFile& labels, Executor& executor) {
  const Geometry& grid = reader.header().geometry;
  if (!same_grid(grid, labels.geometry)) throw input_error("does not lie on the same grid as the labels");
  DeviceScan scan(executor, reader);
  std::vector<u8> voxels(voxel_count(grid.size));
  labels.runs.for_each([&](const Run& run, int y, int z) {
    std::fill_n(&voxels[offset_of({run.first, y, z}, grid.size)], run.length(), run.label);
  });
  StageTimes times;
  const brain::Prepared brain = prepare(brain::find_region(scan, &voxels), grid, times);
  const Volume<u8> in_box = embed(executor, Volume<u8>::upload(executor, voxels, grid.size).view(),
                                  Int3{} - brain.box.low, brain.box.size());
  return measure_brain(brain, in_box, labels.runs.counts(), has_t1_contrast(brain));
}

}  // namespace

Json remeasure(const LabelFile& labels, ScanReader* scan, Executor& executor) {
  if (labels.anatomy == Anatomy::kBrain) {
    return brain_record(labels.geometry, labels.tissues, labels.runs.counts(),
                        scan != nullptr
                            ? concerning("the scan", [&] { return measure_on(*scan, labels, executor); })
                            : BrainMeasures());
  }
  if (scan != nullptr)
    throw input_error(
        "is taken for a tooth, which is measured without its scan; for a brain, give --kind brain");
  const std::vector<LabelRuns> teeth = labels.teeth(executor);
  return tooth_record(labels.geometry, labels.runs.counts(), teeth,
                      shapes_of(teeth, labels.geometry.voxel_shape(), executor));
}

}  // namespace gpuseg
