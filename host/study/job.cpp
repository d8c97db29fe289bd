#include "host/study/job.h"

#include "host/core/parallel.h"
#include "host/io/wrapped_values.h"

namespace gpuseg {

Geometry Job::apply_spacing(ScanReader& scan) const {
  const Geometry stated = scan.header().geometry;
  if (spacing_mm_) scan.set_spacing(*spacing_mm_);
  return stated;
}

JobResult Job::run(const Task& task, const Device& device) const {
  constexpr double kTicksPerSecond = 1e5;
  StageTimes times;
  JobResult result;
  with_unwrapped_values(task.scan, [&](ScanReader& scan) {
    result = label({task.executor, scan, task.stated_geometry, task.destination, task.progress, task.name,
                    task.inherited, task.for_fmriprep},
                   times);
  });
  Record& record = result.record;
  const ScanHeader& scan = task.scan.header();
  record.warnings = joined<std::string>({scan.warnings(), record.warnings});
  if (!scan.geometry.spacing_mm()) record.warnings.push_back(fmt::format("the scan {}", kNoVoxelSize));
  record.version = GPUSEG_VERSION;
  record.device = device.describe();
  for (const auto& [stage, seconds] : times.seconds())
    record.seconds.emplace_back(stage, std::round(seconds * kTicksPerSecond) / kTicksPerSecond);
  return result;
}

}  // namespace gpuseg
