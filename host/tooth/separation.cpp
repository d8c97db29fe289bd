#include "host/tooth/separation.h"

#include <algorithm>

#include "host/tooth/overview.h"
#include "host/tooth/teeth.h"
#include "kernels/image/mask.h"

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

ToothIndexMap find_teeth(const LabelRuns& labels, Float3 voxel_shape, i64 max_voxels, Executor& executor) {
  constexpr int kMargin = 2;
  ToothIndexMap owners;
  if (labels.box().empty()) return owners;
  const Grid scan = tooth::working_grid(labels.size(), voxel_shape);
  const Grid blocks = tooth::binned_grid(scan, labels.box(), max_voxels);
  owners.grid = blocks.cropped(Box::whole(blocks.size).grown(kMargin));
  owners.bin = tooth::bin_of(blocks, scan);
  owners.first_voxel = covering(owners.grid, scan).low;
  const Int3 size = owners.grid.size;
  std::vector<u8> occupied(voxel_count(size));
  const auto occupy = [&](const Run& run, int y, int z) {
    std::fill_n(&occupied[owners.block_of({run.first, y, z})],
                run.last / owners.bin.x - run.first / owners.bin.x + 1, 1);
  };
  const auto slice_of = [&](i64 layer) {
    return owners.first_voxel.z + static_cast<int>(layer) * owners.bin.z;
  };
  executor.parallel_for(size.z,
                        [&](i64 begin, i64 end) { labels.for_each(occupy, slice_of(begin), slice_of(end)); });
  const Image solid(bytes_between(Volume<u8>::upload(executor, occupied, size), 1), owners.grid);
  const std::vector<Image<bool>> pieces = tooth::split_teeth(solid, kMargin);

  owners.teeth = static_cast<int>(pieces.size());
  if (owners.teeth == 1) return owners;
  owners.numbers.resize(occupied.size());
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

std::vector<LabelRuns> separate_teeth(LabelRuns labels, Float3 voxel_shape, Executor& threads) {
  // A coarse grid shows whether there are several teeth, and only then does a fine one draw their contacts.
  constexpr i64 kCoarseVoxels = i64{1} << 19;
  constexpr i64 kFineVoxels = i64{1} << 25;
  ToothIndexMap owners = find_teeth(labels, voxel_shape, kCoarseVoxels, threads.host());
  if (owners.teeth > 1 && owners.bin != all_axes(1))
    owners = find_teeth(labels, voxel_shape, kFineVoxels, threads.host());
  std::vector<LabelRuns> teeth;
  if (owners.numbers.empty()) {
    teeth.push_back(std::move(labels));
  } else {
    teeth.resize(owners.teeth, LabelRuns(labels.size()));
    labels.for_each([&](const Run& run, int y, int z) {
      for (int x = run.first, end = 0; x < run.end(); x = end) {
        end = min((x / owners.bin.x + 1) * owners.bin.x, run.end());
        if (const int number = owners.numbers[owners.block_of({x, y, z})])
          teeth[number - 1].add({static_cast<u16>(x), static_cast<u16>(end - 1), run.label}, y, z);
      }
    });
  }
  std::erase_if(teeth, [](const LabelRuns& tooth) { return tooth.box().empty(); });
  std::stable_sort(teeth.begin(), teeth.end(), [](const LabelRuns& a, const LabelRuns& b) {
    return a.labelled_voxels() > b.labelled_voxels();
  });
  return teeth;
}

}  // namespace gpuseg
