// Programs and functors that take a first look at a brain's intensities: their level, noise and contrast.
#pragma once

#include "kernels/image/gaussian.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/morphology.h"

namespace gpuseg {

/// The count and the sum of the intensities above `floor`, each at most `cap`.
struct SumAbove {
  struct Result {
    i64 count = 0, sum = 0;

    GPUSEG_HD void merge(const Result& other) { count += other.count, sum += other.sum; }
  };
  View<const u16> intensities;
  int floor, cap;

  GPUSEG_HD void operator()(Int3 p, Result& result) const {
    const int counted = intensities[p] > floor ? 1 : 0;
    result.merge({counted, int{min<int>(intensities[p], cap) * counted}});
  }
};

struct BrightLevel {
  float level;  // the mean of the brighter cells, with outliers capped, as training/head/views.py takes it
  int matter;   // the least intensity of a head's matter
};

struct FindBrightLevel {
  using Result = BrightLevel;
  View<const u16> intensities;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& team) const {
    constexpr double kDimmest = 0.4;
    constexpr double kCap = 1.5;
    double level = 0;
    GPUSEG_NO_UNROLL
    for (int pass = 0; pass < 3; ++pass) {
      // The mean of all, then of what exceeds that, and then of what is not far below that.
      const SumAbove above{intensities,
                           pass == 0 ? -1 : static_cast<int>(pass == 1 ? level : kDimmest * level),
                           pass < 2 ? INT_MAX : static_cast<int>(kCap * level)};
      const SumAbove::Result sums = team.reduce(intensities.size, above);
      level = static_cast<double>(sums.sum) / static_cast<double>(max<i64>(sums.count, 1));
    }
    const auto result = static_cast<float>(max(level, 1.0));
    return {result, nearest_int(static_cast<float>(kDimmest) * result)};
  }
};

inline Pending<BrightLevel> bright_level(const Volume<u16>& intensities) {
  return run(intensities.executor(), intensities.size(), FindBrightLevel{intensities.view()});
}

/// The intensities in a mask, on every `stride`-th row and slice.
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
  float noise;      // in the brightest tissue that lies away from edges
  int bins_in_use;  // of the intensities' histogram, counted up to kEnoughBins
  Gaussian
      smoothing;  // just enough to separate the tissues' intensities; the cortex is two or three voxels thick

  static constexpr int kEnoughBins = 8;  // a label map has fewer
};

/// It also leaves the brain's core, which is clear of the surface, in `core`. `smoothed`, `bright` and
/// `plateau` cover only the slices from `first_slice`, in which the noise is measured.
struct SurveyBrain {
  using Result = Survey;
  View<const u16> intensities, smoothed;
  MaskView brain;
  Float3 voxels_per_sigma;
  float max_sigma;
  int first_slice;
  BitView<u32> core, spare, bright, plateau;

  template <class CooperativeGrid, class Then>
  GPUSEG_COOPERATIVE static auto histogram_in(CooperativeGrid& team, View<const u16> image, MaskView mask,
                                              const Then& then) {
    const int stride = sampling_stride(mask.size);
    return team.histogram(ceil_div(mask.size, {1, stride, stride}),
                          SampledIntensityBin{{image}, mask, stride}, then);
  }

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& team) const {
    erode_unless_thin(team, brain, 2, core, spare);
    const int bins = histogram_in(team, intensities, core, [](auto, Histogram counts) {
      int used = 0;
      for (i64 seen = 0; seen < counts.total() && used < Survey::kEnoughBins; ++used)
        seen = counts.below(counts.bin_reaching(seen + 1) + 1);
      return used;
    });
    struct Quantiles {
      float plateau, white;
    };
    const MaskView part{core.words.slices(first_slice, smoothed.size.z), smoothed.size};
    const Quantiles levels = histogram_in(team, smoothed, part, [](auto, Histogram counts) {
      counts = counts.in_units(kIntensityBinWidth);
      return Quantiles{counts.quantile(0.7), counts.quantile(0.85)};
    });
    team.select(MaskWords{part}, IntensityFrom{smoothed, static_cast<int>(levels.plateau)}, bright);
    erode_unless_thin(team, bright, 1, plateau, {});
    const float noise = EstimateNoise{intensities.slices(first_slice, smoothed.size.z), plateau}(team);
    return team.alone([&](auto /*block*/) {
      const float sigma = min(2.8F * sqrtf(noise / max(levels.white, 1.0F)), max_sigma);
      return Survey{noise, bins, Gaussian::of(voxels_per_sigma * sigma)};
    });
  }
};

/// Counts a brain's voxels, and its bright ones, in its interior and in all. Runs over the masks' words.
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
