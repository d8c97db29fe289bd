#include "host/tooth/plan.h"

#include "kernels/tooth/decide.h"

namespace gpuseg::tooth {

Plan make_plan(Overview overview, const Appearance& appearance, Volume<Decision> decisions,
               const Mask& zone) {
  const PerTissue& typical = appearance.rules.typical;
  auto [labelled, pulp] =
      select_each<2>(zone.executor(), MaskWords{zone.view()}, LabelBits{decisions.view()});
  Plan plan;
  plan.estimates = {appearance.levels, appearance.noise * overview.scale.step(),
                    appearance.blur * static_cast<float>(largest(overview.bin())), overview.bin(),
                    overview.footprint()};
  plan.overview = std::move(overview);
  plan.decisions = std::move(decisions);
  plan.labelled_boxes = slice_boxes(labelled);
  plan.labelled = std::move(labelled);
  plan.pulp_words = Pending(pulp.words());
  plan.contrast = appearance.contrast;
  plan.pulp_contrast = max(typical.of[kDentine] - typical.of[kPulp], appearance.contrast / 8);
  return plan;
}

}  // namespace gpuseg::tooth
