// Applies the overview's decisions to a band at full resolution. A band is a slab with the halo that its
// level set needs. A band's rows are whole words of 32 voxels.
#pragma once

#include "kernels/core/bytes.h"
#include "kernels/core/divisor.h"
#include "kernels/image/smooth.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// Marks the band's tiles that a mask of the overview reaches. The loop runs over the mask's words, from
/// `first_slice`.
struct MarkTiles {
  MaskView mask;
  int first_slice;
  Int3 bin;
  Int3 origin;  // The band's voxel at which the overview begins.
  View<u8> tiles;

  GPUSEG_HD void operator()(Int3 w) const {
    w.z += first_slice;
    const u32 word = mask.words[w];
    if (word == 0) return;
    const Int3 first{w.x * kWordBits, w.y, w.z};
    const Box voxels = Box{first + Int3{lowest_bit(word), 0, 0}, first + Int3{highest_bit(word) + 1, 1, 1}}
                           .scaled(bin)
                           .moved(origin)
                           .clipped(Box::whole(tiles.size * kSmoothingTile));
    const Box reached{voxels.low / all_axes(kSmoothingTile), ceil_div(voxels.high, all_axes(kSmoothingTile))};
    for (int z = reached.low.z; z < reached.high.z; ++z) {
      for (int y = reached.low.y; y < reached.high.y; ++y) {
        for (int x = reached.low.x; x < reached.high.x; ++x) tiles[{x, y, z}] = 1;
      }
    }
  }
};

/// Repeats each decision for the band's voxels along x, so that the loops below load them contiguously. What
/// lies beyond the overview or the scan is outside.
struct ExpandDecisions {
  View<const Decision> decisions;
  /// Where the band begins in the overview. x counts the scan's voxels, and y and z count the overview's.
  Int3 origin;
  u32 width;  // The number of the scan's voxels that a row of the overview covers.
  int bin;
  Divisor by_bin = Divisor(bin);

  GPUSEG_HD Decision operator()(Int3 p) const {
    const Int3 at = origin + p;
    if (!within({0, at.y, at.z}, decisions.size) || static_cast<u32>(at.x) >= width) return {};
    return decisions.row(at.y, at.z)[by_bin.quotient(at.x)];
  }
};

Volume<Decision> expand_along_x(Executor& executor, Int3 size, const ExpandDecisions& op);

struct Band {
  View<const Decision> decisions;  // The result of ExpandDecisions.
  Int3 phase;                      // Where the band begins within a voxel of the overview.
  Divisor by_rows, by_slices;      // These divide by the height and depth of the overview's voxel.
  /// The smoothed intensities. They are stored only for voxels that the PCNN or the level set may relabel.
  View<u16> intensities;
  /// The image of the level set: each voxel's share of hard tissue or pulp, which is 128 at the threshold.
  View<u8> hardness;
  View<u8> labels;
  /// The level set may overrule a threshold by this many levels of hardness, which follow the noise. Without
  /// the limit it would close cracks and wear down thin edges.
  int uncertainty;

  struct Row {
    const Decision* decisions;
    u16* intensities;
    u8 *hardness, *labels;
  };
  /// Returns pointers to the band's data from a voxel on.
  GPUSEG_HD Row from(Int3 p) const {
    const i64 index = offset_of(p, labels.size);
    return {&decisions[{p.x, by_rows.quotient(p.y + phase.y), by_slices.quotient(p.z + phase.z)}],
            &intensities[index], &hardness[index], &labels[index]};
  }
};

GPUSEG_HD bool is_uncertain(int hardness, int uncertainty) {
  return abs(2 * hardness - 255) <= 2 * uncertainty;
}

GPUSEG_HD u8 label_of(Decision decision, int intensity, bool hard) {
  const int soft = decision.holds_pulp() ? kPulp : kOutside;
  return static_cast<u8>(hard ? decision.hard_label(intensity) : soft);
}

/// Receives each smoothed voxel of the band, and labels it by its thresholds alone.
struct LabelByThresholds {
  Band band;
  int gain;  // Hardness grows by this many 65,536ths for each unit of intensity. It is at most 2¹⁵.

  GPUSEG_HD auto row(int y, int z) const {
    return [row = band.from({0, y, z}), gain = gain, uncertainty = band.uncertainty](int x, int intensity) {
      const Decision decision = row.decisions[x];
      const int threshold = decision.hard_threshold();
      const int share = 128 + ((intensity - threshold) * gain >> 16);
      // Bounds in place of conditions let the loop vectorise.
      const int most = threshold == Decision::kNever ? 0 : 255;
      const int least = (threshold == Decision::kAlways ? 255 : 0) | (decision.holds_pulp() ? 255 : 0);
      const int hardness = max(min(share, most), least);
      if (!kOnGpu || decision.holds_pulp() || is_uncertain(hardness, uncertainty))
        row.intensities[x] = static_cast<u16>(intensity);
      row.hardness[x] = static_cast<u8>(hardness);
      row.labels[x] = label_of(decision, intensity, intensity >= threshold);
    };
  }
};

/// Starts the level set on the voxels whose hardness is at least 128. The loop runs over the mask's words.
struct StartLevelSet {
  View<const u8> hardness;
  View<const u8> tiles;  // A tile that is 0 here has no hardness.
  View<u32> words;

  GPUSEG_HD void operator()(Int3 w) const {
    const Int3 p{w.x * kWordBits, w.y, w.z};
    words[w] = tiles[p / all_axes(kSmoothingTile)] != 0 ? bits_of_bytes(&hardness[p], 7) : 0;
  }
};

/// Relabels the voxels that the level set moved across the surface. The loop runs over the mask's words.
struct ApplyLevelSet {
  Band band;
  View<const u32> start, end;

  GPUSEG_HD void operator()(Int3 w) const {
    for (u32 moved = start[w] ^ end[w]; moved != 0; moved &= moved - 1) {
      const Int3 p{w.x * kWordBits + lowest_bit(moved), w.y, w.z};
      if (is_uncertain(band.hardness[p], band.uncertainty))
        band.labels[p] = label_of(*band.from(p).decisions, band.intensities[p], band.hardness[p] < 128);
    }
  }
};

/// Stores the stimulus S of the pulse-coupled neural network (PCNN; Wang et al. 2016, Eq. 14), from 0 to 255.
/// Voxels that cannot be pulp get 255.
struct Stimulus {
  Band band;
  Int3 origin;    // The band's voxel at which the stimulus begins.
  float neutral;  // The stimulus at a decision's threshold.
  float gain;     // The rise of the stimulus for each unit of intensity.
  View<u8> out;

  GPUSEG_HD auto row(int y, int z) const {
    return [row = band.from(origin + Int3{0, y, z}), neutral = neutral, gain = gain,
            stimuli = &out[{0, y, z}]](Int3 p, bool /*inside*/) {
      const Decision decision = row.decisions[p.x];
      const int threshold = decision.hard_threshold();
      const int least = (decision.holds_pulp() ? 0 : 255) | (threshold == Decision::kAlways ? 255 : 0);
      const int intensity = kOnGpu && least != 0 ? 0 : row.intensities[p.x];
      const int level = nearest_int(fmaf(static_cast<float>(intensity - threshold), gain, neutral));
      stimuli[p.x] = static_cast<u8>(max(min(level, threshold == Decision::kNever ? 0 : 255), least));
    };
  }
};

/// Places the pulp's wall by the PCNN's output Y. A thin canal keeps its threshold, since the coupling would
/// narrow it, and more so in slices across it than along it.
struct ApplyPulses {
  Band band;
  Int3 origin;
  View<const u8> pulses;
  int max_pulp_pulse;

  GPUSEG_HD auto row(int y, int z) const {
    return [row = band.from(origin + Int3{0, y, z}), outputs = &pulses[{0, y, z}], limit = max_pulp_pulse](
               Int3 p, bool /*inside*/) {
      const Decision decision = row.decisions[p.x];
      const u32 applies = all_bits_if(decision.holds_pulp()) & ~all_bits_if(decision.is_thin_canal());
      if (kOnGpu && applies == 0) return;
      const int by_pulse =
          choose(all_bits_if(outputs[p.x] > limit), decision.hard_label(row.intensities[p.x]), kPulp);
      row.labels[p.x] = static_cast<u8>(choose(applies, by_pulse, row.labels[p.x]));
    };
  }
};

/// Sets the words of a mask that a sheet touches, and clears the others. The loop runs over the rows.
struct MarkSheetWords {
  View<const Box> sheets;  // Each sheet is one slice thick, and they are sorted by slice.
  BitView<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    for (w.x = 0; w.x < out.words.size.x; ++w.x) out.words[w] = 0;
    int first = 0;
    for (int end = sheets.size.x; first < end;) {
      const int middle = (first + end) / 2;
      if (sheets[middle].low.z < w.z) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    for (int i = first; i < sheets.size.x && sheets[i].low.z == w.z; ++i) {
      const Box sheet = sheets[i];
      if (w.y < sheet.low.y || w.y >= sheet.high.y) continue;
      for (w.x = sheet.low.x / kWordBits; w.x * kWordBits < sheet.high.x; ++w.x)
        out.words[w] = out.valid_bits(w.x);
    }
  }
};

}  // namespace gpuseg
