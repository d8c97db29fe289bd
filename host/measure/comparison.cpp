#include "host/measure/comparison.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "host/core/error.h"
#include "host/core/parallel.h"
#include "host/measure/space.h"
#include "host/measure/surface_distance.h"

namespace gpuseg {
namespace {

void summarise_distances(std::array<std::vector<float>, 2> both_ways, LabelAgreement& agreement) {
  if (both_ways[0].empty()) return;
  double sum = 0;
  agreement.hausdorff_95 = 0;
  for (std::vector<float>& found : both_ways) {
    sum = std::accumulate(found.begin(), found.end(), sum);
    const auto rank = found.begin() + ceil_div<i64>(95 * std::ssize(found), 100) - 1;
    std::nth_element(found.begin(), rank, found.end());
    agreement.hausdorff_95 = max<double>(agreement.hausdorff_95, *rank);
  }
  agreement.mean_distance = sum / static_cast<double>(both_ways[0].size() + both_ways[1].size());
}

/// Counts for each label its voxels in `labels` that have another label in `truth`.
std::vector<i64> count_disagreements(const LabelRuns& labels, const LabelRuns& truth) {
  std::vector<i64> counts(kLabelValues);
  const Box box = labels.box();
  for (int z = box.low.z; z < box.high.z; ++z) {
    for (int y = box.low.y; y < box.high.y; ++y) {
      for_each_difference(labels.row(y, z), truth.row(y, z),
                          [&](int /*x*/, int length, int label, int /*other*/) { counts[label] += length; });
    }
  }
  return counts;
}

/// Returns `grid`, grown to hold the truth's labels where they lie beyond it. The truth is moved into memory
/// if it lies on another grid, so that its file is read only once.
Geometry grid_for_both(const Geometry& grid, std::unique_ptr<ScanReader>& truth, Executor& threads) {
  constexpr Box kFarthest{all_axes(-(1 << 19)), all_axes(1 << 19)};
  const Geometry own = truth->header().geometry;
  if (same_grid(grid, own)) return grid;
  truth = std::make_unique<MemoryScan<u8>>(own, VoxelType::kU8, read_labels(*truth));
  const Box labelled = LabelRuns::read(*truth, threads).box();
  const Box box = covering(labelled, voxel_to_voxel(own, grid)).clipped(kFarthest);
  if (box.clipped(Box::whole(grid.size)).empty())
    throw input_error("has no label where the other map lies; their headers place them apart");
  return grid.within({min(box.low, Int3{}), max(box.high, grid.size)});
}

LabelRuns read_on(const Geometry& grid, ScanReader& reader, Executor& threads) {
  const Geometry& own = reader.header().geometry;
  if (same_grid(grid, own)) return LabelRuns::read(reader, threads);
  MemoryScan<u8> placed(grid, VoxelType::kU8, resample_labels(read_labels(reader), own, grid, threads));
  return LabelRuns::read(placed, threads);
}

double volume_correlation(const std::vector<LabelAgreement>& labels) {
  const auto covariance = [&](i64 LabelAgreement::*a, i64 LabelAgreement::*b) {
    double sum = 0;  // A sum over all pairs of labels is proportional to the covariance, and needs no means.
    for (const LabelAgreement& p : labels) {
      for (const LabelAgreement& q : labels)
        sum += static_cast<double>(p.*a - q.*a) * static_cast<double>(p.*b - q.*b);
    }
    return sum;
  };
  const auto found = &LabelAgreement::voxels;
  const auto truth = &LabelAgreement::true_voxels;
  return covariance(found, truth) / std::sqrt(covariance(found, found) * covariance(truth, truth));
}

double mean_volume_deviation(const std::vector<LabelAgreement>& labels) {
  double sum = 0;
  for (const LabelAgreement& agreement : labels)
    sum += static_cast<double>(std::abs(agreement.voxels - agreement.true_voxels));
  return sum / static_cast<double>(labels.size());
}

}  // namespace

Comparison compare_labels(const ScanSource& labels, const ScanSource& truth,
                          const std::optional<Spacing>& spacing_mm, Executor& threads) {
  const auto first = with_error_context(labels.name, labels.make_reader);
  auto second = with_error_context(truth.name, truth.make_reader);
  const Geometry grid = with_error_context(
      truth.name, [&] { return grid_for_both(first->header().geometry, second, threads); });
  Geometry sized = grid.spacing_mm() ? grid : second->header().geometry;
  if (spacing_mm) sized.set_spacing(*spacing_mm);

  std::array<LabelRuns, 2> maps{LabelRuns({}), LabelRuns({})};
  parallel_for_in_order(threads, 2, [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i)
      maps[i] = with_error_context((i == 0 ? labels : truth).name,
                                   [&] { return read_on(grid, *(i == 0 ? first : second), threads); });
  });
  const auto& [found, expected] = maps;
  const std::vector<i64> disagreements = count_disagreements(found, expected);
  const LabelRuns surfaces[] = {found.surface(threads), expected.surface(threads)};
  auto forwards = surface_distances(surfaces[0], surfaces[1], grid_in_mm(sized), threads);
  auto backwards = surface_distances(surfaces[1], surfaces[0], grid_in_mm(sized), threads);

  Comparison comparison;
  comparison.voxel_volume_mm3 = sized.volume_mm3(1);
  for (int label = 1; label < kLabelValues; ++label) {
    if (found.voxels(label) + expected.voxels(label) == 0) continue;
    LabelAgreement& agreement = comparison.labels.emplace_back();
    agreement.label = label;
    agreement.voxels = found.voxels(label);
    agreement.true_voxels = expected.voxels(label);
    agreement.shared_voxels = found.voxels(label) - disagreements[label];
    summarise_distances({std::move(forwards[label]), std::move(backwards[label])}, agreement);
  }
  comparison.volume_correlation = volume_correlation(comparison.labels);
  comparison.mean_volume_deviation_voxels = mean_volume_deviation(comparison.labels);
  return comparison;
}

std::optional<std::string> doubt_about_places(const Comparison& comparison) {
  // The maps lie apart if their largest label has about one volume in both, and yet no label overlaps well.
  constexpr double kSameVolume = 0.35, kPoorDice = 0.75;
  const std::vector<LabelAgreement>& labels = comparison.labels;
  if (labels.empty()) return std::nullopt;
  const LabelAgreement& largest = *std::ranges::max_element(labels, {}, &LabelAgreement::true_voxels);
  if (!(largest.relative_volume_error() < kSameVolume) ||
      std::ranges::any_of(labels, [](const LabelAgreement& label) { return label.dice() >= kPoorDice; }))
    return std::nullopt;
  return fmt::format(
      "the label maps seem to lie apart: label {} has about the same volume in both, but a Dice of {:.2f}. "
      "They are "
      "compared where they lie. To register two scans of one tooth, use gpuseg change",
      largest.label, largest.dice());
}

}  // namespace gpuseg
