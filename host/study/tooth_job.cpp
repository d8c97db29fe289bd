#include "host/study/tooth_job.h"

#include "host/core/error.h"
#include "host/measure/canal_tables.h"
#include "host/measure/plausibility.h"
#include "host/measure/seams.h"
#include "host/measure/volumes.h"
#include "host/study/sidecar.h"

namespace gpuseg {

std::string ToothJob::stored_settings(const Share& share, const std::string& /*name*/) const {
  return settings_text(options_, spacing_mm(), share);
}

std::size_t ToothJob::memory_bytes(const ScanHeader& scan) const {
  constexpr i64 kBytesPerOverviewVoxel = 28;
  return min(scan.slice_bytes() * scan.geometry.size.z, DeviceScan::resident_limit()) +
         kBytesPerOverviewVoxel * min(voxel_count(scan.geometry.size), options_.max_overview_voxels);
}

JobResult ToothJob::label(const Task& task, StageTimes& times) const {
  DeviceScan scan(task.executor, task.scan);
  times.finish("read");
  const Geometry& geometry = scan.header().geometry;
  const View<u8> on_gpu{
      static_cast<u8*>(task.destination.memory_on_gpu(kLabelsSuffix, VoxelType::kU8, Content::kLabels)),
      scan.size()};
  if (on_gpu.data != nullptr) task.executor.fill(on_gpu.data, 0, voxel_count(scan.size()));
  tooth::Result segmented = tooth::segment(scan, options_, task.progress, times, on_gpu);
  if (task.inherited.labels != nullptr) segmented.labels = task.inherited.labels->runs;
  if (on_gpu.data == nullptr) task.destination.write(segmented.labels, task.executor);
  times.finish("write");

  if (auto seam = doubt_about_seams(segmented.labels, task.executor))
    segmented.failed_checks.push_back(*seam);
  std::optional<tooth::Cracks> cracks;
  if (options_.cracks) {
    cracks = tooth::find_cracks(scan, segmented, options_.slab_voxels);
    task.destination.write_mask(kCracksSuffix, cracks->mask, task.executor);
    times.finish("cracks");
  }

  const bool draws = task.destination.wants_pictures();
  const LabelSample sample = draws ? LabelSample::of(segmented.labels) : LabelSample();
  Teeth teeth = measure_teeth(std::move(segmented.labels), geometry, task.executor);
  if (cracks) measure_cracks(cracks->list, geometry, teeth);
  const auto& [levels, noise, blur, bin, crop, iterations] = segmented.estimates;
  JobResult result{{teeth.measurements,
                    ToothEstimates{levels, noise, blur, voxel_of(bin), voxel_box_of(crop), iterations}}};
  if (teeth.labels.empty()) throw input_error("shows no tooth: no voxel is as bright as dentine's threshold");
  add_failed_checks(result.record, segmented.failed_checks);
  result.doubts = implausible_tooth_measures(result.record.measurements);
  times.finish("measure");
  if (draws) {
    result.sample = sample;
    result.texts = canal_files(teeth.measurements.teeth);
    result.drawing =
        report::draw_teeth(segmented, teeth, geometry, result.record, cracks ? &cracks->mask : nullptr);
    times.finish("draw");
  }
  return result;
}

}  // namespace gpuseg
