#include "host/report/histogram.h"

namespace gpuseg::report {

Histogram compact_histogram(gpuseg::Histogram fine, const IntensityScale& scale) {
  constexpr int kMaxBins = 128;
  constexpr double kTail = 2e-4;  // This share of the voxels is left out at either end.
  constexpr int kWidth = kIntensityBinWidth;
  const int first = static_cast<int>(fine.quantile(kTail)) / kWidth;
  const int end = min(static_cast<int>(fine.quantile(1 - kTail)) / kWidth + 1, kHistogramBins);
  // Bins that are narrower than the step between a scan's values would look like a comb.
  int used = 0;
  for (int i = first; i < end; ++i) used += fine[i] > 0 ? 1 : 0;
  const int merged = ceil_div(end - first, clamp(used, 1, kMaxBins));
  std::vector<double> counts(ceil_div(end - first, merged));
  for (int begin = first, i = first; i < end; ++i) {
    if (fine[i] == 0) continue;
    for (int j = begin; j <= i; ++j)
      counts[(j - first) / merged] += static_cast<double>(fine[i]) / (i + 1 - begin);
    begin = i + 1;
  }
  return {scale.value_of(first * kWidth), scale.step() * merged * kWidth, {counts.begin(), counts.end()}};
}

}  // namespace gpuseg::report
