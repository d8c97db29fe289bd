#include "host/tooth/modes.h"

#include <algorithm>

#include "kernels/image/intensity.h"
#include "kernels/tooth/published.h"

namespace gpuseg::tooth {
namespace {

struct Mode {
  float intensity;
  i64 voxels;
};

/// Returns the modes of the counts in a sliding window. On each side of a mode, the counts fall to half of
/// its own before they exceed them.
std::vector<Mode> all_modes(Histogram counts) {
  constexpr int kWindowRadius = kHistogramBins / 128;
  const auto below = [&](int bin) { return counts.below(clamp(bin, 0, kHistogramBins)); };
  const auto density = [&](int bin) { return below(bin + kWindowRadius + 1) - below(bin - kWindowRadius); };
  std::vector<Mode> modes;
  for (int bin = 0; bin < kHistogramBins; ++bin) {
    const i64 height = density(bin);
    int low = bin - 1;
    while (density(low) < height && 2 * density(low) > height) --low;
    int high = bin + 1;
    while (density(high) <= height && 2 * density(high) > height) ++high;
    if (height == 0 || density(low) >= height || density(high) > height) continue;
    const double middle = static_cast<double>(below(low) + below(high + 1)) / 2;
    modes.push_back(
        {counts.quantile(middle / static_cast<double>(counts.total())), below(high + 1) - below(low)});
  }
  return modes;
}

}  // namespace

std::vector<float> find_modes(const Volume<u16>& intensities) {
  // A mode must have this share of the voxels of the largest one, apart from the darkest, which is the air.
  constexpr double kMinShare = 0.005;
  const PendingHistogram counts = histogram(intensities.executor(), intensities.size(),
                                            FlatIntensityBin{intensities.view()}, kIntensityBinWidth);
  const std::vector<Mode> modes = all_modes(*counts);
  const i64 fewest_in_air = (*counts).total() / 100;
  const auto air = std::ranges::find_if(modes, [&](const Mode& mode) { return mode.voxels > fewest_in_air; });
  if (air == modes.end()) return {};
  i64 most = 0;
  for (auto mode = air + 1; mode != modes.end(); ++mode) most = max(most, mode->voxels);
  std::vector<float> levels{air->intensity};
  for (auto mode = air + 1; mode != modes.end(); ++mode) {
    if (static_cast<double>(mode->voxels) >= kMinShare * static_cast<double>(most))
      levels.push_back(mode->intensity);
  }
  return levels;
}

}  // namespace gpuseg::tooth
