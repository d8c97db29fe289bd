#include "host/measure/seams.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/core/loops.h"
#include "kernels/measure/slices.h"

namespace gpuseg {
namespace {

/// A step's height is the number of voxels that change their label there, over that number in the steps
/// nearby. In sound scans of 29 teeth, no step was higher than 2.
constexpr struct {
  int slices_per_reach = 200;  // Smoothing spreads a seam by a slice for each 200 of the labels' length.
  double suspect = 1.5;        // Repeated slices are looked for at a step of this height.
  double jump = 2.5;           // A step this high may be a seam, though nothing is repeated.
  int lattice = 96;            // Slices are compared at up to this many points along each side.
  int min_changed = 20;        // A step at which fewer of those points change is too small to judge.
  int witnesses = 192;         // Each possible overlap is tried at this many points.
  double max_mismatch = 0.5;   // Twin slices differ by under this share of what those beside the seam do.
  /// A short overlap makes no high step. It makes twins of the slices that are its length apart, which then
  /// differ by under this share of what such slices do nearby. In the sound scans, the share was 0.4 or more.
  double max_dip = 0.3;
  int shortest = 3, longest = 7;  // These lengths of a short overlap are tried, in reaches of the smoothing.
  double min_motion =
      0.6;  // Between twins, labels change at this share of the nearby rate, unlike at a bulge.
  double few_changes = 10;  // This is added to a count, so that a few voxels prove nothing.
} kSeams;

/// Counts the voxels whose label differs from that in the slice before, for each slice along one axis.
struct Changes {
  std::vector<double> surface, inside;
};

std::array<Changes, 3> count_changes(const DeviceRuns& runs) {
  constexpr int kTables = 32;  // Each of the CPU's threads counts in tables of its own.
  const Int3 steps = runs.view().box.size() + all_axes(1);
  const int slices = ceil_div(steps.z, kTables);
  const Int3 size{largest(steps), 6, ceil_div(steps.z, slices)};
  auto tables = Volume<u32>::zeros(runs.executor(), size);
  scatter(runs.executor(), {1, steps.y, steps.z}, slices, CountChanges{runs.view(), slices, tables.view()});
  const std::vector<u32> counts = tables.download();
  const auto summed = [&](int row) {
    std::vector<double> sums(steps[row / 2]);
    for (int table = 0; table < size.z; ++table)
      std::ranges::transform(sums, std::span(counts).subspan(offset_of({0, row, table}, size)), sums.begin(),
                             std::plus());
    return sums;
  };
  return std::array{Changes{summed(0), summed(1)}, Changes{summed(2), summed(3)},
                    Changes{summed(4), summed(5)}};
}

/// Returns each step's height, which is 0 near the ends. A seam is spread over `reach` steps to either side.
std::vector<double> step_heights(const std::vector<double>& changes, int reach) {
  const auto mean = [&](int first, int count) {
    return std::accumulate(changes.begin() + first, changes.begin() + first + count, 0.0) / count;
  };
  std::vector<double> heights(changes.size());
  for (int i = 4 * reach + 1; i + 4 * reach + 1 < std::ssize(changes); ++i) {
    const double nearby = max(mean(i - 4 * reach, 3 * reach), mean(i + reach + 1, 3 * reach));
    heights[i] = mean(i - reach, 2 * reach + 1) / (nearby + kSeams.few_changes);
  }
  return heights;
}

/// Compares the slices around a step. Two of them, `before_` and `after_`, lie just clear of its smoothing.
class SeamTest {
 public:
  SeamTest(const LabelRuns& labels, int axis, int slice, int reach)
      : labels_(labels), axis_(axis), before_(slice - reach - 2), after_(slice + reach + 1) {
    Box plane = labels.box();
    plane.high[axis] = plane.low[axis] + 1;
    const Int3 stride = ceil_div(plane.size(), all_axes(kSeams.lattice));
    const Int3 counts = ceil_div(plane.size(), stride);
    for (int i = 0; i < voxel_count(counts); ++i)
      lattice_.push_back(plane.low + position_of(i, counts) * stride);
  }

  /// Returns the number of slices that are repeated after the step, or 0 if none is.
  [[nodiscard]] int overlap() const {
    const auto changed =
        std::ranges::count_if(lattice_, [&](Int3 point) { return differs(point, before_, after_); });
    if (changed < kSeams.min_changed) return 0;
    // To save time, the number of repeated slices is first estimated from a few of the points whose label
    // changes at or near the suspected seam.
    const int span = after_ - before_;
    std::vector<Int3> changing;
    std::ranges::copy_if(lattice_, std::back_inserter(changing), [&](Int3 point) {
      return differs(point, before_ - span, before_) || differs(point, before_, after_) ||
             differs(point, after_, after_ + span);
    });
    std::vector<Int3> witnesses;
    const auto stride = ceil_div<std::size_t>(changing.size(), kSeams.witnesses);
    for (std::size_t i = 0; i < changing.size(); i += stride) witnesses.push_back(changing[i]);
    const Box& box = labels_.box();
    const int rough =
        best_shift(witnesses, span, min(after_ - box.low[axis_], box.high[axis_] - 1 - before_));
    const double allowed = 2 * kSeams.max_mismatch * static_cast<double>(changed);
    if (rough == 0 || mismatches(lattice_, rough) >= allowed) return 0;
    return best_shift(lattice_, max(rough - span, span), rough + span);
  }

 private:
  [[nodiscard]] bool differs(Int3 point, int slice, int other_slice) const {
    Int3 other = point;
    point[axis_] = slice;
    other[axis_] = other_slice;
    return labels_.at(point) != labels_.at(other);
  }

  /// Counts the points at which the two slices differ from their twins, if `shift` slices are repeated.
  [[nodiscard]] int mismatches(const std::vector<Int3>& points, int shift) const {
    int count = 0;
    for (const Int3 point : points)
      count += int{differs(point, after_, after_ - shift)} + int{differs(point, before_, before_ + shift)};
    return count;
  }

  /// Returns the shift from `least` to `most` that gives the fewest mismatches, or 0 if there is none.
  [[nodiscard]] int best_shift(const std::vector<Int3>& points, int least, int most) const {
    std::pair best{INT_MAX, 0};
    for (int shift = least; shift <= most; ++shift) best = std::min(best, {mismatches(points, shift), shift});
    return best.second;
  }

  const LabelRuns& labels_;
  int axis_;
  int before_, after_;
  std::vector<Int3> lattice_;
};

int reach_of(const LabelRuns& labels) {
  return max(largest(labels.box().size()) / kSeams.slices_per_reach, 1);
}

std::string overlap_warning(int overlap, int slice, int axis) {
  return fmt::format(
      "about {} slices are repeated from slice {} along {}, as when two parts of a scan are joined with "
      "their "
      "overlap, so volumes and lengths are too large; join the parts again without it",
      overlap, slice, "xyz"[axis]);
}

constexpr int kShortOverlaps = kSeams.longest - kSeams.shortest + 1;

/// Counts, for each short overlap and each slice along z, the voxels that differ in the slice that lies so
/// much further on. Of a fine scan it takes only every `reach`-th row.
Pending<u32> differences_along_z(const DeviceRuns& runs, int reach) {
  const Int3 size = runs.view().box.size();
  auto counts = Volume<u32>::zeros(runs.executor(), {size.z, kShortOverlaps, 1});
  scatter(runs.executor(), {kShortOverlaps, ceil_div(size.y, reach), size.z}, 1,
          CountShiftedDifferences{runs.view(), reach, kSeams.shortest, counts.view()});
  return Pending(std::move(counts));
}

/// Looks for an overlap of about `shift` slices along z. `changes` are those from each slice to the next, and
/// `differences` those to the slice `shift` further on.
std::optional<std::string> short_overlap(const LabelRuns& labels, const Changes& changes,
                                         std::span<const u32> differences, int shift) {
  const int reach = reach_of(labels);
  const auto difference = [&](int i) {
    return 2 * kSeams.few_changes + differences[i] + differences[i + reach];
  };
  const auto motion = [&](int i) {
    double sum = 0;
    for (int step = i + 1; step <= i + shift; ++step) sum += changes.surface[step] + changes.inside[step];
    return sum;
  };
  const int aside = shift + reach;
  for (int i = aside; i + aside + reach + shift < std::ssize(differences); ++i) {
    if (difference(i) < kSeams.max_dip * min(difference(i - aside), difference(i + aside)) &&
        motion(i) > kSeams.min_motion * min(motion(i - aside), motion(i + aside)))
      return overlap_warning(shift, labels.box().low.z + i + shift, 2);
  }
  return std::nullopt;
}

std::optional<std::string> seam_along(const LabelRuns& labels, int axis, const Changes& changes) {
  const int reach = reach_of(labels);
  std::vector<double> all(changes.surface.size());
  std::ranges::transform(changes.surface, changes.inside, all.begin(), std::plus());
  const std::vector<double> heights = step_heights(all, reach);
  const std::vector<double> surface = step_heights(changes.surface, reach);
  const std::vector<double> inside = step_heights(changes.inside, reach);
  for (int i = 0; i < std::ssize(heights); ++i) {
    if (heights[i] < kSeams.suspect ||
        heights[i] < *std::max_element(heights.begin() + i - reach, heights.begin() + i + reach + 1))
      continue;
    const auto steepest = std::max_element(all.begin() + i - reach, all.begin() + i + reach + 1);
    const int slice = labels.box().low[axis] + static_cast<int>(steepest - all.begin());
    if (const int overlap = SeamTest(labels, axis, slice, reach).overlap(); overlap > 0)
      return overlap_warning(overlap, slice, axis);
    // A cut or a filling's floor makes a step either at the surface or inside, and a seam makes both.
    if (heights[i] > kSeams.jump && min(surface[i], inside[i]) > kSeams.suspect)
      return fmt::format(
          "the tissues jump near slice {} along {}, as at a seam where slices are missing or two parts of a "
          "scan are out of line; look at the scan there",
          slice, "xyz"[axis]);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> doubt_about_seams(const DeviceRuns& runs) {
  const LabelRuns& labels = runs.host();
  if (labels.box().empty()) return std::nullopt;
  const Pending<u32> shifted = differences_along_z(runs, reach_of(labels));
  const std::array<Changes, 3> changes = count_changes(runs);
  const std::span<const u32> differences = shifted.values();
  // Parts are most often joined along z, so that axis comes first, and only there are short overlaps sought.
  constexpr int kAxes = 3;
  const auto test = [&, slices = differences.size() / kShortOverlaps](int i) {
    if (i < kAxes) return seam_along(labels, kAxes - 1 - i, changes[kAxes - 1 - i]);
    return short_overlap(labels, changes[2], differences.subspan((i - kAxes) * slices, slices),
                         (kSeams.shortest + i - kAxes) * reach_of(labels));
  };
  for (const auto& doubt : parallel_map(runs.executor(), kAxes + kShortOverlaps, test)) {
    if (doubt) return doubt;
  }
  return std::nullopt;
}

}  // namespace gpuseg
