// This file takes the first measurements of a brain scan: its brightness, its noise and its contrast.
#pragma once

#include "kernels/image/gaussian.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/morphology.h"

namespace gpuseg {

/// This functor counts and sums the intensities above `floor`, after limiting each to `cap`.
struct SumAbove {
  struct Result {
    i64 count = 0, sum = 0;

    GPUSEG_HD void merge(const Result& other) {
      count += other.count;
      sum += other.sum;
    }
  };
  View<const u16> intensities;
  int floor, cap;

  GPUSEG_HD void operator()(Int3 p, Result& result) const {
    const int counted = intensities[p] > floor ? 1 : 0;
    result.merge({counted, int{min<int>(intensities[p], cap) * counted}});
  }
};

struct BrightLevel {
  /// The level is the head's typical intensity: the mean over the brighter of the U-Net's voxels (cells),
  /// with very bright ones capped. training/head/scans.py computes the same.
  float level;
  int matter;  // A cell counts as part of the head from this intensity upwards.
};

/// This program finds the BrightLevel in three reductions. It is cooperative because the limits of each
/// reduction come from the result of the one before.
struct FindBrightLevel {
  using Result = BrightLevel;
  View<const u16> intensities;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& threads) const {
    constexpr double kDimmest = 0.4;
    constexpr double kCap = 1.5;
    double level = 0;
    GPUSEG_NO_UNROLL
    for (int pass = 0; pass < 3; ++pass) {
      // The first pass averages all cells, the second averages those above the first mean, and the third
      // averages those above 40% of the second mean.
      const SumAbove above{intensities,
                           pass == 0 ? -1 : static_cast<int>(pass == 1 ? level : kDimmest * level),
                           pass < 2 ? INT_MAX : static_cast<int>(kCap * level)};
      const SumAbove::Result sums = threads.reduce(intensities.size, above);
      level = static_cast<double>(sums.sum) / static_cast<double>(max<i64>(sums.count, 1));
    }
    const auto result = static_cast<float>(max(level, 1.0));
    return {result, nearest_int(static_cast<float>(kDimmest) * result)};
  }
};

Pending<BrightLevel> bright_level(const Volume<u16>& intensities);

/// This functor bins the intensities in a mask, on every `stride`-th row and slice.
struct SampledIntensityBin {
  IntensityBin bin;
  MaskView mask;
  int stride;

  GPUSEG_HD int operator()(Int3 p) const {
    p = p * Int3{1, stride, stride};
    return mask[p] ? bin(p) : kNoBin;
  }
};

struct Survey {
  float noise;      // The noise has this standard deviation in the brightest tissue, away from its edges.
  int bins_in_use;  // This many bins of the histogram are occupied, counted up to kEnoughBins.
  /// This filter smooths the scan for the bias fit. It is just wide enough to separate the tissues, as the
  /// cortex is only 2 or 3 voxels thick.
  Gaussian smoothing;

  /// A scan whose histogram occupies fewer bins than this is taken for a label map.
  static constexpr int kEnoughBins = 8;
};

/// This program surveys a brain, and stores in `core` the part of the brain that is clear of its surface.
/// `smoothed`, `bright` and `plateau` cover only the slices from `first_slice`, in which the noise is
/// measured. The program is cooperative because its erosions, histograms and threshold each need the step
/// before.
struct SurveyBrain {
  using Result = Survey;
  View<const u16> intensities, smoothed;
  MaskView brain;
  Float3 voxels_per_sigma;
  float max_sigma;
  int first_slice;
  BitView<u32> core, spare, bright, plateau;

  template <class CooperativeGrid, class Then>
  GPUSEG_COOPERATIVE static auto histogram_in(CooperativeGrid& threads, View<const u16> image, MaskView mask,
                                              const Then& then) {
    const int stride = sampling_stride(mask.size);
    return threads.histogram(ceil_div(mask.size, {1, stride, stride}),
                             SampledIntensityBin{{image}, mask, stride}, then);
  }

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& threads) const {
    erode_unless_thin(threads, brain, 2, core, spare);
    const int bins = histogram_in(threads, intensities, core, [](auto, Histogram counts) {
      int used = 0;
      for (i64 seen = 0; seen < counts.total() && used < Survey::kEnoughBins; ++used)
        seen = counts.below(counts.bin_reaching(seen + 1) + 1);
      return used;
    });
    struct Quantiles {
      float plateau, white;
    };
    const MaskView part{core.words.slices(first_slice, smoothed.size.z), smoothed.size};
    const Quantiles levels = histogram_in(threads, smoothed, part, [](auto, Histogram counts) {
      counts = counts.in_units(kIntensityBinWidth);
      return Quantiles{counts.quantile(0.7), counts.quantile(0.85)};
    });
    threads.select(MaskWords{part}, IntensityFrom{smoothed, static_cast<int>(levels.plateau)}, bright);
    erode_unless_thin(threads, bright, 1, plateau, {});
    const DifferenceBin difference{intensities.slices(first_slice, smoothed.size.z), plateau};
    const float noise = threads.histogram(difference.grid(), difference,
                                          [](auto, Histogram counts) { return noise_of(counts); });
    return threads.in_one_block([&](auto /*block*/) {
      const float sigma = min(2.8F * sqrtf(noise / max(levels.white, 1.0F)), max_sigma);
      return Survey{noise, bins, Gaussian::of(voxels_per_sigma * sigma)};
    });
  }
};

/// This functor counts a brain's voxels and its bright voxels, both in all and in its interior. It runs over
/// the masks' words.
struct CountBright {
  struct Result {
    int voxels = 0, bright = 0, inner_voxels = 0, inner_bright = 0;

    GPUSEG_HD void merge(const Result& o) {
      *this = {voxels + o.voxels, bright + o.bright, inner_voxels + o.inner_voxels,
               inner_bright + o.inner_bright};
    }
  };
  View<const u32> brain, interior, bright;

  GPUSEG_HD void operator()(Int3 w, Result& counts) const {
    counts.merge({count_bits(brain[w]), count_bits(bright[w]), count_bits(brain[w] & interior[w]),
                  count_bits(bright[w] & interior[w])});
  }
};

}  // namespace gpuseg
