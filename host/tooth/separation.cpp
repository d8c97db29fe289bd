#include "host/tooth/separation.h"

#include <algorithm>

#include "host/tooth/overview.h"
#include "host/tooth/teeth.h"
#include "kernels/core/loops.h"
#include "kernels/image/mask.h"
#include "kernels/measure/slices.h"

namespace gpuseg {
namespace {

/// Says which tooth each voxel of a label map belongs to. The voxels are grouped in blocks.
struct ToothIndexMap {
  int teeth = 0;
  Grid grid;                // The grid of the blocks.
  Int3 bin = all_axes(1);   // The size of a block, in the label map's voxels.
  Int3 first_voxel;         // The label map's voxel at which the first block begins.
  std::vector<u8> numbers;  // Each block's tooth, counted from 1. It is empty if there is only one tooth.

  [[nodiscard]] i64 block_of(Int3 voxel) const { return offset_of((voxel - first_voxel) / bin, grid.size); }
};

ToothIndexMap find_teeth(const DeviceRuns& runs, Float3 voxel_shape, i64 max_voxels) {
  constexpr int kMargin = 2;
  ToothIndexMap owners;
  const LabelRuns& labels = runs.host();
  const Grid scan = tooth::working_grid(labels.size(), voxel_shape);
  const Grid blocks = tooth::binned_grid(scan, labels.box(), max_voxels);
  owners.grid = blocks.cropped(Box::whole(blocks.size).grown(kMargin));
  owners.bin = tooth::bin_of(blocks, scan);
  owners.first_voxel = covering(owners.grid, scan).low;
  const Int3 size = owners.grid.size;
  auto occupied = Volume<u8>::zeros(runs.executor(), size);
  scatter(runs.executor(), runs.view().rows(), owners.bin.z,
          MarkLabelledBlocks{runs.view(), owners.first_voxel, owners.bin, occupied.view()});
  const Image solid(bytes_between(occupied, 1), owners.grid);
  const std::vector<Image<bool>> pieces = tooth::split_teeth(solid, kMargin);

  owners.teeth = static_cast<int>(pieces.size());
  if (owners.teeth == 1) return owners;
  owners.numbers.resize(voxel_count(size));
  // Each tooth takes its own voxels first, and then any that touch them only at a corner.
  for (const int reach : {0, kMargin}) {
    for (int number = 1; const Image<bool>& piece : pieces) {
      const std::vector<u32> words = dilate(piece, reach).download();
      const MaskView mask{{words.data(), word_grid(piece.size())}, piece.size()};
      const Int3 origin = covering(piece.grid, owners.grid).low;
      for (int i = 0; i < voxel_count(mask.size); ++i) {
        const Int3 p = position_of(i, mask.size);
        u8& owner = owners.numbers[offset_of(origin + p, size)];
        if (owner == 0 && mask[p]) owner = static_cast<u8>(number);
      }
      ++number;
    }
  }
  return owners;
}

}  // namespace

std::optional<std::vector<LabelRuns>> divide_among_teeth(const DeviceRuns& runs, Float3 voxel_shape) {
  const LabelRuns& labels = runs.host();
  if (labels.box().empty()) return std::vector<LabelRuns>();
  // A coarse grid shows whether there are several teeth, and only then does a fine one draw their contacts.
  constexpr i64 kCoarseVoxels = i64{1} << 19;
  constexpr i64 kFineVoxels = i64{1} << 25;
  ToothIndexMap owners = find_teeth(runs, voxel_shape, kCoarseVoxels);
  if (owners.teeth > 1 && owners.bin != all_axes(1)) owners = find_teeth(runs, voxel_shape, kFineVoxels);
  if (owners.teeth == 1) return std::nullopt;
  std::vector<LabelRuns> teeth(owners.teeth, LabelRuns(labels.size()));
  labels.for_each([&](const Run& run, int y, int z) {
    for (int x = run.first, end = 0; x < run.end(); x = end) {
      end = min((x / owners.bin.x + 1) * owners.bin.x, run.end());
      if (const int number = owners.numbers[owners.block_of({x, y, z})])
        teeth[number - 1].add({static_cast<u16>(x), static_cast<u16>(end - 1), run.label}, y, z);
    }
  });
  std::erase_if(teeth, [](const LabelRuns& tooth) { return tooth.box().empty(); });
  std::stable_sort(teeth.begin(), teeth.end(), [](const LabelRuns& a, const LabelRuns& b) {
    return a.labelled_voxels() > b.labelled_voxels();
  });
  return teeth;
}

std::vector<LabelRuns> separate_teeth(LabelRuns labels, Float3 voxel_shape, Executor& executor) {
  auto teeth = divide_among_teeth({labels, executor}, voxel_shape);
  if (!teeth) teeth.emplace().push_back(std::move(labels));
  return std::move(*teeth);
}

}  // namespace gpuseg
