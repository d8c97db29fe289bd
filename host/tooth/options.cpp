#include "host/tooth/options.h"

#include <algorithm>

#include "host/core/error.h"

namespace gpuseg::tooth {
namespace {

constexpr int kMaxSideVoxels = 1 << 16;

Levels levels_of(const std::vector<double>& values) {
  if (values.size() < 3 || values.size() > 5 ||
      !std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw SettingError("levels",
                       "expected a number for each of background, pulp, dentine, and any enamel and filling");
  if (max(values[0], values[1]) >= values[2] ||
      !std::is_sorted(values.begin() + 2, values.end(), std::less_equal<>())) {
    throw SettingError("levels",
                       "dentine must be above the background and the pulp, enamel above dentine, and a "
                       "filling above enamel");
  }
  const auto if_given = [&](std::size_t i) {
    return i < values.size() ? std::optional(values[i]) : std::nullopt;
  };
  return {values[0], values[1], values[2], if_given(3), if_given(4)};
}

PaperOptions paper_options_of(const PaperSettings& settings) {
  PaperOptions paper{{}, settings.radius, settings.enamel_threshold, settings.erosion};
  if (const auto& seed = settings.seed_point) {
    for (const float index : *seed) require_range("seed_point", index, 0, kMaxSideVoxels);
    paper.seed = nearest_int(Float3{(*seed)[0], (*seed)[1], (*seed)[2]});
  }
  if (paper.radius) require_range("radius", *paper.radius, 4, kMaxSideVoxels);
  if (!std::isfinite(paper.enamel_threshold.value_or(0)))
    throw SettingError("enamel_threshold", "expected a number");
  require_range("erosion", paper.erosion, 0, 32);
  return paper;
}

}  // namespace

GfrlsParameters parameters_of(const LevelSetSettings& settings, const std::string& prefix) {
  require_range("alpha", settings.alpha, 0.1, 1000);
  require_range("sigma", settings.sigma, 0.5, 1.25);
  require_range(prefix + "iterations", settings.most_iterations, 1, 100'000);
  return {settings.alpha, settings.sigma, settings.most_iterations};
}

PcnnParameters parameters_of(const NetworkSettings& settings, const std::string& prefix) {
  const auto& [decays, gains, beta, levels, iterations] = settings;
  for (const float decay : decays) require_range("decays", decay, 0, 100);
  for (const float gain : gains) require_range("gains", gain, 0, 100);
  require_range("beta", beta, 0, 100);
  require_range(prefix + "levels", levels, 2, 255);
  require_range(prefix + "iterations", iterations, 1, 1000);
  return {decays[0], decays[1], decays[2], gains[0], gains[1], gains[2], beta, levels, iterations};
}

Options options_of(const ToothSettings& settings) {
  require_one_of("method", settings.method, {"default", "paper"});
  if (!settings.without.empty()) require_one_of("without", settings.without, {"gfrls", "pcnn", "refinement"});
  Options options;
  options.use_level_set = settings.without != "gfrls";
  options.use_pcnn = settings.without != "pcnn";
  options.use_intensities = settings.without != "refinement";
  options.cracks = settings.cracks;
  if (!settings.levels.empty()) options.levels = levels_of(settings.levels);
  if (settings.method == "paper") {
    if (!options.use_intensities)
      throw SettingError("without", "the paper's method has no refinement to leave out");
    const PaperSettings paper = settings.paper.value_or(PaperSettings());
    options.paper = paper_options_of(paper);
    options.level_set = parameters_of(paper.level_set, "gfrls_");
    options.pcnn = parameters_of(paper.network, "pcnn_");
  } else if (settings.paper) {
    throw SettingError("method", "the paper's parameters need `method` paper");
  }
  return options;
}

}  // namespace gpuseg::tooth
