#include "host/mesh/cells.h"

#include <algorithm>

#include "host/device/cpu_executor.h"
#include "kernels/image/components.h"
#include "kernels/image/intensity.h"
#include "kernels/image/resample.h"

namespace gpuseg::mesh {
namespace {

constexpr struct {
  float rounding_tolerance = 1e-3F;    // cells: a box that overhangs by less gets no further cell
  float neighbour_weight = 1.0F / 64;  // of the six neighbours' fractions: small, to break ties
} kResampling;

float cells_along(const Box& box, Float3 step, int axis) {
  return ceilf(static_cast<float>(box.size()[axis]) / step[axis] - kResampling.rounding_tolerance) + 2;
}

/// The fraction of each cell that `label` fills. Label 0 stands for all tissues together.
std::vector<float> volume_fractions(const Cells& cells, const LabelRuns& runs, int label) {
  const auto overlaps = [&](int axis, int first, int end, const auto& visit) {
    const auto to_cells = [&](int voxel) {
      return 1 + static_cast<float>(voxel - runs.box().low[axis]) / cells.step[axis];
    };
    const float low = to_cells(first);
    const float high = min(to_cells(end), static_cast<float>(cells.size[axis] - 1));
    for (auto cell = static_cast<int>(low); static_cast<float>(cell) < high; ++cell)
      visit(cell, min(high, static_cast<float>(cell + 1)) - max(low, static_cast<float>(cell)));
  };
  std::vector<float> fractions(cells.labels.size());
  runs.for_each([&](const Run& run, int y, int z) {
    if (label != 0 && run.label != label) return;
    overlaps(2, z, z + 1, [&](int k, float depth) {
      overlaps(1, y, y + 1, [&](int j, float height) {
        float* row = &fractions[offset_of({0, j, k}, cells.size)];
        overlaps(0, run.first, run.end(), [&](int i, float width) { row[i] += width * height * depth; });
      });
    });
  });
  return fractions;
}

/// Relabels from `from` to `to` the `count` cells with the largest fractions. Near-ties go to the cells with
/// the fullest neighbours, which keeps surfaces smooth.
void relabel_fullest(Cells& cells, const std::vector<float>& fractions, double count, u8 from, u8 to) {
  std::vector<std::pair<float, int>> ranking;
  for (int i = 0; i < std::ssize(fractions); ++i) {
    if (cells.labels[i] != from || !(fractions[i] > 0)) continue;
    float neighbours = 0;
    for (int axis = 0; axis < 3; ++axis)
      neighbours += fractions[i - cells.strides()[axis]] + fractions[i + cells.strides()[axis]];
    ranking.emplace_back(-fractions[i] - neighbours * kResampling.neighbour_weight, i);
  }
  const auto end = ranking.begin() + min<i64>(max<i64>(std::llround(count), 1), std::ssize(ranking));
  std::nth_element(ranking.begin(), end, ranking.end());
  std::for_each(ranking.begin(), end, [&](const auto& cell) { cells.labels[cell.second] = to; });
}

void keep_largest_component(Cells& cells) {
  CpuExecutor cpu(1);
  const std::vector<u16> solid(cells.labels.begin(), cells.labels.end());
  const Components pieces(intensities_between(Volume<u16>::upload(cpu, solid, cells.size), 1));
  std::vector<u8> kept(solid.size());
  to_bytes(pieces.keep([](std::size_t rank) { return rank == 0; }), {kept.data(), cells.size});
  for (std::size_t i = 0; i < kept.size(); ++i) cells.labels[i] *= kept[i];
}

}  // namespace

std::vector<u8> labels_by_volume(const LabelRuns& runs) {
  std::vector<u8> labels;
  for (int label = 1; label < kLabelValues; ++label) {
    if (runs.voxels(label) > 0) labels.push_back(static_cast<u8>(label));
  }
  std::stable_sort(labels.begin(), labels.end(), [&](u8 a, u8 b) { return runs.voxels(a) > runs.voxels(b); });
  return labels;
}

double Cells::cell_count(const Box& box, Float3 step) {
  return double{cells_along(box, step, 0)} * cells_along(box, step, 1) * cells_along(box, step, 2);
}

Cells::Cells(const LabelRuns& runs, Float3 cell_step, bool one_piece)
    : step(cell_step), corner(to_float(runs.box().low) - all_axes(0.5F) - step) {
  for (int axis = 0; axis < 3; ++axis)
    size[axis] = max(static_cast<int>(cells_along(runs.box(), step, axis)), 3);
  labels.resize(voxel_count(size));
  const std::vector<u8> tissues = labels_by_volume(runs);
  const std::vector<float> filled = volume_fractions(*this, runs, 0);
  relabel_fullest(*this, filled, volume_in_cells(runs.labelled_voxels()), 0, tissues[0]);
  if (one_piece) keep_largest_component(*this);
  for (std::size_t rank = tissues.size() - 1; rank > 0; --rank) {
    // Divide by the cell's total tissue, so that a cell of enamel and air counts as all enamel.
    std::vector<float> fractions = volume_fractions(*this, runs, tissues[rank]);
    for (std::size_t i = 0; i < fractions.size(); ++i)
      fractions[i] = fractions[i] > 0 ? fractions[i] / filled[i] : 0;
    relabel_fullest(*this, fractions, volume_in_cells(runs.voxels(tissues[rank])), tissues[0], tissues[rank]);
  }
}

}  // namespace gpuseg::mesh
