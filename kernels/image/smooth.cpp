#include "kernels/image/smooth.h"

#include <algorithm>
#include <array>

#include "kernels/core/exact_math.h"
#include "kernels/core/loops.h"

namespace gpuseg {
namespace {

constexpr int kHalo = GaussianTaps::kMaxRadius;

/// One pass for a row of output. `row(d)` is the input, shifted by d steps along the pass's axis.
template <int kRadius = 0, class Row>
void filter_rows(GaussianTaps taps, const Row& row, u16* out, int width) {
  if constexpr (kRadius < kHalo) {
    if (taps.radius > kRadius) return filter_rows<kRadius + 1>(taps, row, out, width);
  }
  taps.radius = kRadius;  // now a constant, so that the loop has no branch
  std::array<const u16*, 2 * kRadius + 1> rows{};
  for (int d = -kRadius; d <= kRadius; ++d) rows[d + kRadius] = row(d);
  GPUSEG_INDEPENDENT
  for (int x = 0; x < width; ++x) out[x] = taps.apply([&](int d) { return rows[d + kRadius][x]; });
}

/// All three passes for a slice, through a ring of rows that stays in the first-level cache.
void smooth_slice(const Smoothing& job, int z, u16* scratch) {
  constexpr int kRing = 2 * kHalo + 1;
  const Int3 size = job.in.size;
  const auto ring = [&](int y) { return scratch + i64{clamp(y, 0, size.y - 1) % kRing} * size.x; };
  u16* const line = scratch + i64{kRing} * size.x + kHalo;
  for (int y = 0, next_ring_row = 0; y < size.y; ++y) {
    for (; next_ring_row <= min(y + job.y.radius, size.y - 1); ++next_ring_row) {
      filter_rows(
          job.z, [&](int d) { return job.in.row(next_ring_row, z + d); }, ring(next_ring_row), size.x);
    }
    filter_rows(
        job.y, [&](int d) { return ring(y + d); }, line, size.x);
    std::fill_n(line - kHalo, kHalo, line[0]);
    std::fill_n(line + size.x, kHalo, line[size.x - 1]);
    filter_rows(
        job.x, [&](int d) { return line + d; }, job.out.row(y, z), size.x);
  }
}

void smooth_on_cpu(Executor& executor, const Smoothing& job) {
  executor.parallel_for(job.in.size.z, [&](i64 begin, i64 end) {
    // The ring's rows, and one line with a halo at either end.
    std::vector<u16> scratch(i64{2} * (kHalo + 1) * (job.in.size.x + 1));
    vectorised([&] {
      for (i64 z = begin; z < end; ++z) smooth_slice(job, static_cast<int>(z), scratch.data());
    });
  });
}

}  // namespace

GaussianTaps GaussianTaps::of(float sigma) {
  constexpr float kMinSigma = 0.3F;    // below it the neighbours weigh under half a percent
  constexpr float kTruncation = 2.5F;  // in standard deviations
  constexpr int kWeightOne = 1 << 16;  // the weights sum to this
  GaussianTaps taps;
  if (sigma < kMinSigma) return taps;
  sigma = min(sigma, kMaxSigma);
  taps.radius = clamp(nearest_int(kTruncation * sigma), 1, kMaxRadius);
  const auto gaussian = [&](int d) { return exact_exp(-0.5F * square(static_cast<float>(d) / sigma)); };
  float total = 0;
  for (int d = -taps.radius; d <= taps.radius; ++d) total += gaussian(d);
  int centre_weight = kWeightOne;
  for (int d = 1; d <= taps.radius; ++d) {
    taps.weights[d] = static_cast<u16>(nearest_int(kWeightOne * gaussian(d) / total));
    centre_weight -= 2 * taps.weights[d];
  }
  taps.weights[0] = static_cast<u16>(centre_weight);
  return taps;
}

Volume<u16> smooth(const Volume<u16>& in, Float3 sigma) {
  Executor& executor = in.executor();
  Volume<u16> out(executor, in.size());
  const Smoothing job{in.view(), out.view(), GaussianTaps::of(sigma.x), GaussianTaps::of(sigma.y),
                      GaussianTaps::of(sigma.z)};
  dispatch(
      executor, in.size(), [&](const auto& stream) { cuda::smooth(stream, job); },
      [&] { smooth_on_cpu(executor, job); });
  return out;
}

}  // namespace gpuseg
