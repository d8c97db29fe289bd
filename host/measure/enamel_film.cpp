#include "host/measure/enamel_film.h"

#include <fmt/format.h>

#include "kernels/tooth/decision.h"

namespace gpuseg {

std::optional<std::string> doubt_about_enamel_film(const LabelRuns& labels) {
  constexpr int kSampledSlices = 64;
  constexpr int kLengthInFilms = 150;  // A film is thinner than about 0.15 mm, or else one voxel thick.
  // True enamel is that thin only at the neck, on up to 3% of the surface. Interpolation coats 9 to 60% of
  // it.
  constexpr double kMaxShare = 0.07;
  const Box& box = labels.box();
  const int depth = max(largest(box.size()) / kLengthInFilms, 1);
  double surface = 0;
  double coated = 0;
  const auto probe = [&](int axis, Int3 p, int length, int before, int after) {
    if (before != 0 && after != 0) return;
    surface += length;
    if (before + after != kEnamel) return;
    p[axis] += before == 0 ? depth : -1 - depth;
    for (int i = 0; i < length; ++i) coated += labels.at(p + Int3{i, 0, 0}) > kEnamel ? 1 : 0;
  };
  for (int z = box.low.z; z < box.high.z; z += ceil_div(box.size().z, kSampledSlices))
    labels.for_each_face(z, probe);
  if (coated <= kMaxShare * surface) return std::nullopt;
  return fmt::format(
      "a film of enamel coats {:.0f}% of the surface, as when labels are resampled with interpolation, so "
      "the "
      "measures of enamel and roots are wrong; resample the original labels by nearest neighbour",
      100 * coated / surface);
}

}  // namespace gpuseg
