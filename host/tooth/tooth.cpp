#include "host/tooth/tooth.h"

#include "host/tooth/plan.h"

namespace gpuseg::tooth {

Result segment(DeviceScan& scan, const Options& options, const LabelSink& sink, const Progress& progress,
               StageTimes& times) {
  constexpr double kFirstPass = 0.4;  // of the time that a large scan takes
  Overview overview = make_overview(scan, options.max_overview_voxels, options.slab_voxels,
                                    [&](double done) { progress(kFirstPass * done); });
  times.finish("overview");
  const Plan plan =
      options.paper ? plan_as_published(overview, options, times) : plan_default(overview, options, times);
  label_slabs(plan, scan, options, sink,
              [&](double done) { progress(kFirstPass + (1 - kFirstPass) * done); });
  Result result{std::move(overview), plan.owners(), plan.estimates, plan.warnings};
  result.estimates.crop = plan.crop.scaled(plan.bin).clipped(Box::whole(scan.size()));
  times.finish("slabs");
  return result;
}

}  // namespace gpuseg::tooth
