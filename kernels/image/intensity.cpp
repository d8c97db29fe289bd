#include "kernels/image/intensity.h"

#include <algorithm>
#include <numeric>

#include "kernels/image/intensity_ops.h"
#include "kernels/image/mask.h"

namespace gpuseg {
namespace {

template <class Use>
decltype(auto) with_values(const StoredView& scan, const Use& use) {
  return with_voxel_type(scan.encoding.type, [&]<class T>(T) {
    return use(Values<T>{{static_cast<const T*>(scan.data), scan.size},
                         scan.encoding.slope,
                         scan.encoding.intercept,
                         scan.padding});
  });
}

/// Statistics are taken on every n-th row of every n-th slice. Returns the largest n that leaves enough
/// samples.
int sampling_stride(Int3 size) {
  constexpr i64 kEnoughSamples = 1 << 19;
  int stride = 1;
  while (voxel_count(size) / square(stride + 1) >= kEnoughSamples) ++stride;
  return stride;
}

/// Narrows `range`, whose histogram is `counts`, by dropping the outliers at either end.
IntensityScale trimmed(IntensityScale range, const std::vector<i64>& counts) {
  constexpr i64 kVoxelsPerOutlier = 20000;   // at each end: drops hot voxels, but not a small filling
  constexpr i64 kMinVoxelsPerOutlier = 100;  // a tiny sample loses at most 1% at each end
  constexpr i64 kMinOutliers = 32;
  const i64 total = std::accumulate(counts.begin(), counts.end(), i64{0});
  const i64 outliers = min(max(total / kVoxelsPerOutlier, kMinOutliers), total / kMinVoxelsPerOutlier);
  int first = 0;
  for (i64 seen = counts[first]; seen <= outliers; seen += counts[first]) ++first;
  int last = kHistogramBins - 1;
  for (i64 seen = counts[last]; seen <= outliers; seen += counts[last]) --last;
  const double width = (double{range.high} - range.low) / (kHistogramBins - 1);
  return {static_cast<float>(range.low + first * width),
          static_cast<float>(min<double>(range.low + (last + 1) * width, range.high))};
}

template <class T>
IntensityScale robust_range_of(Executor& executor, const Sample<T>& sample) {
  constexpr int kMaxPasses = 30;     // each gains up to 12 of the 277 binary orders of magnitude of a float
  constexpr int kMinNarrowing = 16;  // a pass that narrows the range by a smaller factor is the last
  const Int3 grid = ceil_div(sample.values.voxels.size, {1, sample.stride, sample.stride});
  const Extremes extremes = reduce(executor, grid, FindExtremes<T>{sample});
  IntensityScale range{extremes.low, extremes.high};
  for (int pass = 0; pass < kMaxPasses && !range.empty(); ++pass) {
    const Ramp ramp = Ramp::over(range, kHistogramBins - 1);
    if (!(ramp.half_width > 0)) return {};
    const IntensityScale narrower = trimmed(range, histogram(executor, grid, ValueBin<T>{sample, ramp}));
    if (narrower.step() * kMinNarrowing > range.step()) return narrower;
    range = narrower;
  }
  return {};
}

template <class T>
void bin_on_cpu(Executor& executor, const BlockMean<T>& op) {
  const Int3 size = min(op.values.voxels.size - op.origin, op.out.size * op.block);
  executor.parallel_for(cpu::row_count(op.out.size), [&](i64 begin, i64 end) {
    std::vector<BlockSum> sums(i64{op.out.size.x} * op.block.x);
    cpu::visit_rows(op.out.size, begin, end, [op, size, &sums](int out_y, int out_z) {
      std::fill(sums.begin(), sums.end(), BlockSum{});
      BlockSum* columns = sums.data();
      for (int z = out_z * op.block.z; z < min((out_z + 1) * op.block.z, size.z); ++z) {
        for (int y = out_y * op.block.y; y < min((out_y + 1) * op.block.y, size.y); ++y) {
          const T* row = &op.values.voxels[op.origin + Int3{0, y, z}];
          GPUSEG_INDEPENDENT
          for (int x = 0; x < size.x; ++x)
            columns[x].add(op.values.of(row[x]), op.values.present(op.values.of(row[x])));
        }
      }
      for (int x = 0; x < op.out.size.x; ++x) {
        BlockSum total;
        for (int i = 0; i < op.block.x; ++i) total.add(*columns++);
        op.out[{x, out_y, out_z}] = total.mean();
      }
    });
  });
}

}  // namespace

IntensityScale robust_range(Executor& executor, const StoredView& scan, const Mask* mask) {
  const int stride = sampling_stride(scan.size);
  return with_values(scan, [&]<class T>(Values<T> values) {
    return robust_range_of(executor, Sample<T>{values, mask != nullptr ? mask->view() : MaskView{}, stride});
  });
}

float corner_value(Executor& executor, const StoredView& scan) {
  constexpr int kMinEqualCorners = 6;  // of 8: the specimen may reach a corner or two
  const std::vector<float> corners = with_values(scan, [&]<class T>(Values<T> values) {
    return generate(executor, all_axes(2), CornerValue<T>{values}).download();
  });
  for (const float value : corners) {
    if (std::count(corners.begin(), corners.end(), value) >= kMinEqualCorners) return value;
  }
  return NAN;
}

Mask present_voxels(Executor& executor, const StoredView& scan) {
  return with_values(
      scan, [&]<class T>(Values<T> values) { return select(executor, scan.size, IsPresent<T>{values}); });
}

void bin_values(Executor& executor, const StoredView& scan, Int3 origin, Int3 block, View<float> out) {
  with_values(scan, [&]<class T>(Values<T> values) {
    const BlockMean<T> op{values, origin, block, out};
    dispatch(
        executor, out.size, [&](const auto& stream) { cuda::for_each(stream, out.size, op); },
        [&] { bin_on_cpu(executor, op); });
  });
}

Volume<u16> to_intensities(Executor& executor, const StoredView& scan, const Box& box, IntensityScale scale) {
  Volume<u16> intensities(executor, box.size());
  const int first = max(0, -box.low.x);
  const int count = min(box.high.x, scan.size.x) - box.low.x - first;
  with_values(scan, [&]<class T>(Values<T> values) {
    const ToIntensity<T> op{values,
                            box.low + Int3{first, 0, 0},
                            Ramp::over(scale, kMaxIntensity - 1),
                            {intensities.data() + first, intensities.size()}};
    for_each(executor, {count, box.size().y, box.size().z}, op);
  });
  if (count < box.size().x)
    for_each(executor, {1, box.size().y, box.size().z},
             RepeatColumns{intensities.view(), first, first + count - 1});
  return intensities;
}

Mask intensities_between(const Volume<u16>& intensities, int low, int high) {
  if (high < low) return Mask::none(intensities.executor(), intensities.size());
  return select(intensities.executor(), intensities.size(), IntensityBetween{intensities.view(), low, high});
}

float estimate_noise(const Volume<u16>& intensities, const Mask& region) {
  constexpr float kMedianDifference = 0.9539F;  // of two unit normal variables: 0.6745·√2
  const int stride = sampling_stride(intensities.size());
  return IntensityHistogram(histogram(intensities.executor(),
                                      ceil_div(intensities.size(), {1, stride, stride}),
                                      DifferenceBin{intensities.view(), region.view(), stride}))
             .median() /
         kMedianDifference;
}

IntensityHistogram::IntensityHistogram(const Volume<u16>& intensities, const Mask& mask)
    : counts_(histogram(mask, IntensityBin{intensities.view()})) {}

IntensityHistogram IntensityHistogram::between(float low, float high) const {
  std::vector<i64> kept = counts_;
  for (std::size_t bin = 0; bin < kept.size(); ++bin) {
    const float centre = (static_cast<float>(bin) + 0.5F) * static_cast<float>(bin_width_);
    if (centre < low || centre >= high) kept[bin] = 0;
  }
  return IntensityHistogram(std::move(kept), bin_width_);
}

i64 IntensityHistogram::total() const { return std::accumulate(counts_.begin(), counts_.end(), i64{0}); }

float IntensityHistogram::quantile(double share) const {
  double left = share * static_cast<double>(total());
  for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
    const auto count = static_cast<double>(counts_[bin]);
    if (count > 0 && left <= count)
      return static_cast<float>((static_cast<double>(bin) + left / count) * bin_width_);
    left -= count;
  }
  return 0;
}

}  // namespace gpuseg
