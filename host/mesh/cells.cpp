#include "host/mesh/cells.h"

#include <algorithm>

#include "host/device/cpu_executor.h"
#include "kernels/image/components.h"
#include "kernels/image/intensity.h"
#include "kernels/image/resample.h"

namespace gpuseg::mesh {
namespace {

constexpr float kSliver = 1e-3F;  // of a cell: rounding

float cells_along(const Box& box, Float3 step, int axis) {
  return ceilf(static_cast<float>(box.size()[axis]) / step[axis] - kSliver) + 2;
}

/// The share of each cell that `label` fills, or with 0 that any does.
std::vector<float> shares_of(const Cells& cells, const LabelRuns& runs, int label) {
  const auto overlaps = [&](int axis, int first, int end, const auto& visit) {
    const auto place = [&](int voxel) {
      return 1 + static_cast<float>(voxel - runs.box().low[axis]) / cells.step[axis];
    };
    const float low = place(first);
    const float high = min(place(end), static_cast<float>(cells.size[axis] - 1));
    for (auto cell = static_cast<int>(low); static_cast<float>(cell) < high; ++cell)
      visit(cell, min(high, static_cast<float>(cell + 1)) - max(low, static_cast<float>(cell)));
  };
  std::vector<float> shares(cells.labels.size());
  runs.for_each([&](const Run& run, int y, int z) {
    if (label != 0 && run.label != label) return;
    overlaps(2, z, z + 1, [&](int k, float depth) {
      overlaps(1, y, y + 1, [&](int j, float height) {
        float* row = &shares[offset_of({0, j, k}, cells.size)];
        overlaps(0, run.first, run.end(), [&](int i, float width) { row[i] += width * height * depth; });
      });
    });
  });
  return shares;
}

/// Gives `count` of the cells that are labelled `from` the label `to`. Among equal shares, those with the
/// fullest neighbours win, which keeps surfaces even.
void claim(Cells& cells, const std::vector<float>& shares, double count, u8 from, u8 to) {
  std::vector<std::pair<float, int>> ranking;
  for (int i = 0; i < std::ssize(shares); ++i) {
    if (cells.labels[i] != from || !(shares[i] > 0)) continue;
    float around = 0;
    for (int axis = 0; axis < 3; ++axis)
      around += shares[i - cells.strides()[axis]] + shares[i + cells.strides()[axis]];
    ranking.emplace_back(-shares[i] - around / 64, i);
  }
  const auto end = ranking.begin() + min<i64>(max<i64>(std::llround(count), 1), std::ssize(ranking));
  std::nth_element(ranking.begin(), end, ranking.end());
  std::for_each(ranking.begin(), end, [&](const auto& cell) { cells.labels[cell.second] = to; });
}

void keep_bulk(Cells& cells) {
  CpuExecutor cpu(1);
  const std::vector<u16> solid(cells.labels.begin(), cells.labels.end());
  const Components pieces(intensities_between(Volume<u16>::upload(cpu, solid, cells.size), 1));
  std::vector<u8> kept(solid.size());
  to_bytes(pieces.keep([](std::size_t place) { return place == 0; }), {kept.data(), cells.size});
  for (std::size_t i = 0; i < kept.size(); ++i) cells.labels[i] *= kept[i];
}

}  // namespace

std::vector<u8> by_volume(const LabelRuns& runs) {
  std::vector<u8> labels;
  for (int label = 1; label < kLabelValues; ++label) {
    if (runs.voxels(label) > 0) labels.push_back(static_cast<u8>(label));
  }
  std::stable_sort(labels.begin(), labels.end(), [&](u8 a, u8 b) { return runs.voxels(a) > runs.voxels(b); });
  return labels;
}

double Cells::count_for(const Box& box, Float3 step) {
  return double{cells_along(box, step, 0)} * cells_along(box, step, 1) * cells_along(box, step, 2);
}

Cells::Cells(const LabelRuns& runs, Float3 cell_step, bool one_piece)
    : step(cell_step), corner(to_float(runs.box().low) - all_axes(0.5F) - step) {
  for (int axis = 0; axis < 3; ++axis)
    size[axis] = max(static_cast<int>(cells_along(runs.box(), step, axis)), 3);
  labels.resize(voxel_count(size));
  const std::vector<u8> tissues = by_volume(runs);
  const std::vector<float> filled = shares_of(*this, runs, 0);
  claim(*this, filled, cells_of(runs.labelled_voxels()), 0, tissues[0]);
  if (one_piece) keep_bulk(*this);
  for (std::size_t place = tissues.size() - 1; place > 0; --place) {
    // As a share of the cell's tissue, so that a cell of enamel and air is all enamel.
    std::vector<float> shares = shares_of(*this, runs, tissues[place]);
    for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = shares[i] > 0 ? shares[i] / filled[i] : 0;
    claim(*this, shares, cells_of(runs.voxels(tissues[place])), tissues[0], tissues[place]);
  }
}

}  // namespace gpuseg::mesh
