#include "host/labels/label_sample.h"

#include <fmt/format.h>

#include <map>

namespace gpuseg {
namespace {

constexpr u32 kSampledVoxels = 2048;
constexpr std::string_view kLabelDigits = "0123456789abcdefghijklmnopqrstuvwxyz";

/// Corrected labels are doubted when they pass one of these shares of the tissue that was first labelled.
constexpr struct {
  /// A tissue is displaced as far as it is both lost in one place and gained in another. Erasing, adding or
  /// renaming a part displaces nothing. Real scans' labels have up to 0.03 against other outlines of the same
  /// tooth, and over 0.2 against their own mirror images. The sample's error is about 0.02.
  double displaced = 0.1;
  double renamed = 0.5;  // This share may be given to another tissue.
} kCorrectionLimits;

char digit_of(int label) { return kLabelDigits[min<std::size_t>(label, kLabelDigits.size() - 1)]; }

/// Returns a point of Roberts's low-discrepancy sequence. Integers make it the same on every processor.
Int3 sampled_voxel(const Box& box, u32 index) {
  // These are 2³² over the first three powers of the root of x⁴ = x + 1.
  constexpr std::array<u32, 3> kSteps{3518319155, 2882110345, 2360945575};
  Int3 voxel = box.low;
  for (int axis = 0; axis < 3; ++axis) {
    const u64 fraction = static_cast<u32>(kSteps[axis] * (index + 1));
    voxel[axis] += static_cast<int>((fraction * box.size()[axis]) >> 32);
  }
  return voxel;
}

LabelSample::LabelAt label_in(const LabelRuns& runs) {
  return [&runs](Int3 voxel) { return runs.at(voxel); };
}

}  // namespace

LabelSample LabelSample::of(const Box& box, const LabelAt& label_at) {
  LabelSample sample{box, ""};
  for (u32 i = 0; i < kSampledVoxels && !box.empty(); ++i)
    sample.labels += digit_of(label_at(sampled_voxel(box, i)));
  return sample;
}

LabelSample LabelSample::of(const LabelRuns& runs) { return of(runs.box(), label_in(runs)); }

int LabelSample::count_unchanged(const LabelAt& label_at) const {
  int unchanged = 0;
  for (u32 i = 0; i < labels.size(); ++i)
    unchanged += labels[i] != '0' && labels[i] == digit_of(label_at(sampled_voxel(box, i))) ? 1 : 0;
  return unchanged;
}

std::optional<std::string> LabelSample::doubt_about(const LabelRuns& corrected) const {
  struct Counts {
    double before = 0, now = 0, unchanged = 0;  // All three count sampled voxels.
  };
  std::map<char, Counts> tissues;
  double labelled = 0;
  double renamed = 0;
  for (u32 i = 0; i < labels.size(); ++i) {
    if (labels[i] == '0') continue;
    const char now = digit_of(corrected.at(sampled_voxel(box, i)));
    ++labelled;
    ++tissues[labels[i]].before;
    tissues[now].unchanged += now == labels[i] ? 1 : 0;
    renamed += now != labels[i] && now != '0' ? 1 : 0;
  }
  if (labelled == 0) return std::nullopt;
  const double density = static_cast<double>(labels.size()) / static_cast<double>(voxel_count(box.size()));
  for (int label = 1; label < kLabelValues; ++label)
    tissues[digit_of(label)].now += density * static_cast<double>(corrected.voxels(label));
  double displaced = 0;
  for (const auto& [digit, tissue] : tissues)
    displaced += max(min(tissue.before, tissue.now) - tissue.unchanged, 0.0);
  if (displaced <= kCorrectionLimits.displaced * labelled && renamed <= kCorrectionLimits.renamed * labelled)
    return std::nullopt;
  return fmt::format(
      "the corrected labels move or rename {:.0f}% of the tissue that was found; check that they are this "
      "scan's, and are neither mirrored nor numbered otherwise",
      100 * max(displaced, renamed) / labelled);
}

}  // namespace gpuseg
