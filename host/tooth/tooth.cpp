#include "host/tooth/tooth.h"

#include "host/tooth/quality_checks.h"

namespace gpuseg::tooth {

Result segment(DeviceScan& scan, const Options& options, const Progress& progress, StageTimes& times,
               View<u8> in_place) {
  constexpr double kOverviews = 0.5;  // The overviews take this share of a large scan's time.
  const i64 slab_voxels = scan.executor().stream() != nullptr ? options.gpu_slab_voxels : options.slab_voxels;
  OverviewMaker overviews(scan, slab_voxels, [&](double done) { progress(kOverviews * done); });
  const Recognition found = recognise(overviews, options, times);
  Plan plan = options.paper ? plan_as_published(found, overviews, options, times)
                            : plan_default(found, options, times);
  std::vector<std::string> failed_checks = check_quality(found, plan, scan);
  LabelRuns labels = label_slabs(plan, scan, slab_voxels, in_place,
                                 [&](double done) { progress(kOverviews + (1 - kOverviews) * done); });
  times.finish("slabs");
  return {std::move(labels), std::move(plan.overview), plan.estimates, std::move(failed_checks)};
}

}  // namespace gpuseg::tooth
