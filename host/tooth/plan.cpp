#include "host/tooth/plan.h"

#include "kernels/core/masked_loops.h"
#include "kernels/tooth/finalise.h"

namespace gpuseg::tooth {

Plan::Plan(const Overview& overview, const Box& region, const Options& options)
    : crop(region),
      bin(overview.bin),
      scale(overview.scale),
      padding(overview.values.padding),
      network(options.network),
      neutral(neutral_stimulus(network)) {}

Mask Plan::run_level_set(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters) {
  GfrlsResult result = gfrls(image, std::move(start), parameters);
  estimates.level_set_iterations = result.iterations;
  return std::move(result.inside);
}

void Plan::record_estimates(const Appearance& appearance, const Options& options) {
  pulp_contrast = static_cast<float>(max(appearance.levels.dentine - appearance.levels.pulp, 1.0));
  estimates.levels = options.levels.value_or(
      converted(appearance.levels, [&](double intensity) { return scale.value_of(intensity); }));
  estimates.noise = appearance.noise * scale.step();
  estimates.blur = appearance.blur * static_cast<float>(max(bin.x, max(bin.y, bin.z)));
  estimates.bin = bin;
}

void Plan::add_tooth(const CroppedMask& tooth) {
  zone.merge(tooth.box.moved(crop.low));
  for_each(tooth.mask, NumberTooth{tooth.box.low, static_cast<u32>(++teeth), decisions.view()});
}

ToothIndexMap Plan::owners() const {
  ToothIndexMap owners{teeth, bin, crop, {}};
  if (teeth > 1)
    owners.numbers =
        generate(decisions.executor(), decisions.size(), ToothNumber{decisions.view()}).download();
  return owners;
}

}  // namespace gpuseg::tooth
