#include "host/study/tooth_job.h"

#include "host/core/error.h"
#include "host/measure/canal_tables.h"
#include "host/measure/plausibility.h"
#include "host/measure/seams.h"
#include "host/measure/volumes.h"
#include "host/study/sidecar.h"

namespace gpuseg {
namespace {

constexpr const char* kNoTooth = "shows no tooth: no voxel is as bright as dentine's threshold";

/// The lattices on which a tooth is measured take about this much, whatever the size of its scan.
constexpr std::size_t kMeasuringBytes = 160 << 20;

/// The first stage leaves these for the second.
struct LabelledTeeth {
  tooth::Result segmented;
  Geometry geometry;
  std::optional<tooth::Cracks> cracks;
  std::optional<report::ToothBackdrop> backdrop;  // This is kept if there are to be pictures.
};

/// Returns the tissues' volumes, with what the pipeline has estimated and doubted.
JobResult with_volumes(const LabelledTeeth& found) {
  const LabelRuns& labels = found.segmented.labels;
  if (labels.box().empty()) throw input_error(kNoTooth);
  const auto& [levels, noise, blur, bin, crop, iterations] = found.segmented.estimates;
  JobResult result{{{Anatomy::kTooth, found.geometry.spacing_mm(),
                     tissue_volumes(tooth_tissues(), labels.counts(), found.geometry)},
                    ToothEstimates{levels, noise, blur, voxel_of(bin), voxel_box_of(crop), iterations}}};
  add_failed_checks(result.record, found.segmented.failed_checks);
  return result;
}

JobResult measure_and_draw(LabelledTeeth found, const Compute& compute, Executor& threads,
                           StageTimes& times) {
  JobResult result = with_volumes(found);
  LabelRuns& labels = found.segmented.labels;
  if (found.backdrop) result.sample = LabelSample::of(labels);
  std::optional<std::string> seam;
  Teeth teeth;
  compute(kMeasuringBytes + 2 * labels.run_count() * sizeof(Run),
          [&](Executor& executor, const Device& /*device*/) {
            if (!teeth.labels.empty()) return;  // The GPU failed only after it had finished.
            seam = doubt_about_seams({labels, executor});
            teeth = measure_teeth(std::move(labels), found.geometry, executor);
          });
  if (seam) add_failed_checks(result.record, {*seam});
  if (teeth.labels.empty()) throw input_error(kNoTooth);
  if (found.cracks) measure_cracks(found.cracks->list, found.geometry, teeth);
  result.record.measurements = teeth.measurements;
  result.doubts = implausible_tooth_measures(result.record.measurements);
  times.finish("measure");
  if (!found.backdrop) return result;
  result.texts = canal_files(teeth.measurements.teeth);
  report::ToothSlices slices;
  compute(found.backdrop->overview.values().size_bytes(), [&](Executor& executor, const Device& /*device*/) {
    slices = report::slice_teeth(*found.backdrop, teeth, found.geometry, executor);
  });
  result.drawing = report::draw_teeth(std::move(slices), teeth, result.record,
                                      found.cracks ? &found.cracks->mask : nullptr, threads);
  times.finish("draw");
  return result;
}

}  // namespace

std::string ToothJob::stored_settings(const Share& share, const std::string& /*name*/) const {
  return settings_text(options_, spacing_mm(), share);
}

std::size_t ToothJob::memory_bytes(const ScanHeader& scan) const {
  constexpr i64 kBytesPerOverviewVoxel = 28;
  return min(scan.slice_bytes() * scan.geometry.size.z, DeviceScan::resident_limit()) +
         kBytesPerOverviewVoxel * min(voxel_count(scan.geometry.size), options_.max_overview_voxels);
}

HostStage ToothJob::label(const Task& task, StageTimes& times) const {
  DeviceScan scan(task.executor, task.scan);
  times.finish("read");
  const View<u8> on_gpu{
      static_cast<u8*>(task.destination.memory_on_gpu(kLabelsSuffix, VoxelType::kU8, Content::kLabels)),
      scan.size()};
  if (on_gpu.data != nullptr) task.executor.fill(on_gpu.data, 0, voxel_count(scan.size()));
  tooth::Result segmented = tooth::segment(scan, options_, task.progress, times, on_gpu);
  if (task.inherited.labels != nullptr) segmented.labels = task.inherited.labels->runs;
  std::optional<tooth::Cracks> cracks;
  if (options_.cracks) {
    cracks = tooth::find_cracks(scan, segmented, options_.slab_voxels);
    task.destination.write_mask(kCracksSuffix, cracks->mask, task.executor);
    times.finish("cracks");
  }
  std::optional<report::ToothBackdrop> backdrop;
  if (task.destination.wants_pictures()) backdrop = report::ToothBackdrop::take_from(segmented);
  segmented.overview = {};

  const auto found = std::make_shared<LabelledTeeth>(std::move(segmented), scan.header().geometry,
                                                     std::move(cracks), std::move(backdrop));
  return [found, &times, &destination = task.destination, is_written = on_gpu.data != nullptr,
          measures = measures_, compute = task.compute](Executor& threads) {
    if (!is_written) destination.write(found->segmented.labels, threads);
    times.finish("write");
    return measures ? measure_and_draw(std::move(*found), compute, threads, times) : with_volumes(*found);
  };
}

}  // namespace gpuseg
