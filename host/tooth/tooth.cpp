#include "host/tooth/tooth.h"

#include "host/tooth/doubts.h"

namespace gpuseg::tooth {

Result segment(DeviceScan& scan, const Options& options, const LabelSink& sink, const Progress& progress,
               StageTimes& times) {
  constexpr double kOverviews = 0.5;  // of the time that a large scan takes
  OverviewMaker overviews(scan, options.slab_voxels, [&](double done) { progress(kOverviews * done); });
  const Recognition found = recognise(overviews, options, times);
  Plan plan = options.paper ? plan_as_published(found, overviews, options, times)
                            : plan_default(found, options, times);
  std::vector<std::string> doubts = doubts_about(found, plan, scan.size());
  label_slabs(plan, scan, options.slab_voxels, sink,
              [&](double done) { progress(kOverviews + (1 - kOverviews) * done); });
  plan.estimates.bin = plan.overview.bin;
  plan.estimates.crop = plan.overview.box.scaled(plan.overview.bin).clipped(Box::whole(scan.size()));
  times.finish("slabs");
  return {std::move(plan.overview), plan.estimates, std::move(doubts)};
}

}  // namespace gpuseg::tooth
