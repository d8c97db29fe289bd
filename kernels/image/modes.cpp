#include "kernels/image/modes.h"

#include <algorithm>
#include <numeric>

#include "kernels/core/exact_math.h"

namespace gpuseg {
namespace {

std::vector<double> smoothed(const std::vector<i64>& counts, float sigma) {
  constexpr int kTruncation = 3;  // standard deviations: 99.7% of the Gaussian
  const int radius = static_cast<int>(kTruncation * sigma) + 1;
  const auto bins = static_cast<int>(counts.size());
  std::vector<double> gaussian;
  for (int d = -radius; d <= radius; ++d)
    gaussian.push_back(exact_exp(-0.5F * square(static_cast<float>(d) / sigma)));
  const double total = std::accumulate(gaussian.begin(), gaussian.end(), 0.0);
  std::vector<double> out(bins);
  for (int bin = 0; bin < bins; ++bin) {
    const double count = static_cast<double>(counts[bin]) / total;
    for (int to = max(0, bin - radius); count > 0 && to <= min(bins - 1, bin + radius); ++to)
      out[to] += count * gaussian[to - bin + radius];
  }
  return out;
}

/// Prominence test: whether, going from `peak` in direction `step`, the heights fall below `floor` or end
/// before they exceed the peak's.
bool is_prominent(const std::vector<double>& heights, int peak, int step, double floor) {
  for (int bin = peak + step; bin >= 0 && bin < std::ssize(heights) && heights[bin] >= floor; bin += step) {
    if (heights[bin] > heights[peak] || (step < 0 && heights[bin] == heights[peak])) return false;
  }
  return true;
}

}  // namespace

std::vector<Mode> find_modes(const IntensityHistogram& histogram, float sigma, double max_valley_ratio) {
  const std::vector<double> heights = smoothed(histogram.counts(), sigma / IntensityHistogram::kBinWidth);
  std::vector<int> peaks;
  for (int bin = 0; bin < std::ssize(heights); ++bin) {
    const double floor = max_valley_ratio * heights[bin];
    if (heights[bin] > 0 && is_prominent(heights, bin, -1, floor) && is_prominent(heights, bin, 1, floor))
      peaks.push_back(bin);
  }
  std::vector<Mode> modes;
  auto valley = heights.begin();
  for (std::size_t i = 0; i < peaks.size(); ++i) {
    const auto next = i + 1 < peaks.size()
                          ? std::min_element(heights.begin() + peaks[i], heights.begin() + peaks[i + 1])
                          : heights.end();
    modes.push_back({(static_cast<float>(peaks[i]) + 0.5F) * IntensityHistogram::kBinWidth,
                     std::accumulate(valley, next, 0.0)});
    valley = next;
  }
  return modes;
}

}  // namespace gpuseg
