#include "host/measure/plausibility.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/tooth/decision.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// A tooth's length is plausible between these limits. A root's tip has 3 mm, and a long canine about 30.
  double min_length_mm = 3, max_length_mm = 45;
  /// A tooth is doubted if pulp and fillings take under this share of its volume. An old tooth has about
  /// 0.01.
  double min_cavity = 0.002;
  double max_pulp = 0.35, max_enamel = 0.6;
  /// An unfilled tooth is doubted if over this share of its roots' sections show no canal.
  double max_canalless = 0.5;
} kTooth;
constexpr struct {
  /// A brain's volume is plausible between these limits. The upper one allows for templates, which are larger
  /// than people.
  double min_ml = 600, max_ml = 2600;
  double min_grey_to_white = 0.7, max_grey_to_white = 2.6;
} kBrain;

std::int64_t voxels_of(const std::vector<TissueVolume>& tissues, int label) {
  const auto tissue = std::ranges::find(tissues, label, &TissueVolume::label);
  return tissue != tissues.end() ? tissue->voxels : 0;
}

std::optional<std::string> doubt_about(const Tooth& tooth) {
  double total = 0;
  for (const TissueVolume& tissue : tooth.tissues) total += static_cast<double>(tissue.voxels);
  const auto share = [&](int label) { return static_cast<double>(voxels_of(tooth.tissues, label)) / total; };
  if (const Measure length = tooth.measures.length_mm;
      length && (length < kTooth.min_length_mm || length > kTooth.max_length_mm))
    return fmt::format(
        "is {:.3g} mm long, which no human tooth is; check the voxel size and its unit, and give `spacing` "
        "if it is wrong",
        *length);
  if (share(kPulp) + share(kFilling) < kTooth.min_cavity)
    return "has no pulp cavity; check that it is a tooth, and look for its canals";
  if (share(kPulp) > kTooth.max_pulp || share(kEnamel) > kTooth.max_enamel)
    return fmt::format("is {:.0f}% enamel and {:.0f}% pulp, which is unusual; look at its labels",
                       100 * share(kEnamel), 100 * share(kPulp));
  const auto canalless = std::ranges::count_if(
      tooth.sections, [](const RootSection& section) { return section.canals.empty(); });
  if (share(kFilling) < kTooth.min_cavity &&
      static_cast<double>(canalless) > kTooth.max_canalless * static_cast<double>(tooth.sections.size()))
    return "has no canal along most of its roots; look whether they are calcified or were missed";
  return std::nullopt;
}

}  // namespace

std::vector<std::string> implausible_tooth_measures(const Measurements& measurements) {
  std::vector<std::string> doubts;
  for (int number = 1; const Tooth& tooth : measurements.teeth) {
    if (const auto doubt = doubt_about(tooth))
      doubts.push_back((measurements.teeth.size() > 1 ? fmt::format("tooth {} ", number) : "the tooth ") +
                       *doubt);
    ++number;
  }
  return doubts;
}

std::vector<std::string> implausible_brain_measures(const Measurements& measurements) {
  std::vector<std::string> doubts;
  if (const double ml = measurements.brain.total_mm3.value_or(NAN) / 1000;
      ml < kBrain.min_ml || ml > kBrain.max_ml)
    doubts.push_back(
        fmt::format("the brain has {:.4g} mL, which no whole human one has; check the voxel size and its "
                    "unit, and give `spacing` if it is wrong",
                    ml));
  const double ratio = static_cast<double>(voxels_of(measurements.tissues, 2)) /
                       static_cast<double>(voxels_of(measurements.tissues, 3));
  if (!std::isnormal(ratio)) {
    doubts.emplace_back("there is no grey or no white matter; look at their labels");
  } else if (ratio <= kBrain.min_grey_to_white || ratio >= kBrain.max_grey_to_white) {
    doubts.push_back(fmt::format(
        "there is {:.2g} times as much grey as white matter, which is unusual; look at their labels", ratio));
  }
  return doubts;
}

}  // namespace gpuseg
