#include "host/tooth/tooth.h"

#include <algorithm>

#include "host/tooth/plan.h"

namespace gpuseg::tooth {

Levels Levels::from(const std::vector<double>& values) {
  if (values.size() < 3 || values.size() > 5 ||
      !std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); })) {
    throw input_error("expected a number for each of background, pulp, dentine, and any enamel and filling");
  }
  if (max(values[0], values[1]) >= values[2] ||
      !std::is_sorted(values.begin() + 2, values.end(), std::less_equal<>()))
    throw input_error(
        "dentine must be above the background and the pulp, enamel above dentine, and a filling above "
        "enamel");
  const auto if_given = [&](std::size_t i) {
    return i < values.size() ? std::optional(values[i]) : std::nullopt;
  };
  return {values[0], values[1], values[2], if_given(3), if_given(4)};
}

Result segment(DeviceScan& scan, const Options& options, const LabelSink& sink, const Progress& progress,
               StageTimes& times) {
  constexpr double kFirstPass = 0.4;  // of the time that a large scan takes
  Overview overview = make_overview(scan, options.max_overview_voxels, options.slab_voxels,
                                    [&](double done) { progress(kFirstPass * done); });
  times.finish("overview");
  const Plan plan =
      options.paper ? plan_as_published(overview, options, times) : plan_default(overview, options, times);
  carry_out(plan, scan, options, sink, [&](double done) { progress(kFirstPass + (1 - kFirstPass) * done); });
  Result result{std::move(overview), plan.owners(), plan.estimates, plan.warnings};
  result.estimates.crop = plan.crop.scaled(plan.bin).clipped(Box::whole(scan.size()));
  times.finish("slabs");
  return result;
}

}  // namespace gpuseg::tooth
