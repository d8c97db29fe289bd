#include "host/tooth/sheets.h"

#include "host/core/parallel.h"
#include "kernels/image/mask_ops.h"
#include "kernels/tooth/slab.h"

namespace gpuseg::tooth {
namespace {

/// Adds a box to a list of disjoint boxes, and merges it with every box that it then overlaps.
void add_apart(Box box, std::vector<Box>& boxes) {
  for (std::size_t i = 0; i < boxes.size();) {
    if (boxes[i].clipped(box).empty()) {
      ++i;
    } else {
      box.merge(boxes[i]);
      boxes.erase(boxes.begin() + static_cast<i64>(std::exchange(i, 0)));
    }
  }
  boxes.push_back(box);
}

}  // namespace

std::vector<Box> sheets_around_pulp(const Plan& plan, int begin, int end, int margin) {
  const Overview& overview = plan.overview;
  const AffineTransform to_scan = voxel_to_voxel(overview.grid, overview.scan);
  const View<const u32> pulp{plan.pulp_words.values().data(), word_grid(overview.size())};
  const Box slab = Box::whole(overview.scan.size).slices(begin, end);
  const Box layers = covering(slab, overview.scan, overview.grid).clipped(Box::whole(overview.size()));
  const auto sheets_of_layer = [&](int z) {
    const Box covered = covering(layers.slices(z, z + 1), to_scan);
    const Box layer = slab.slices(covered.low.z, covered.high.z);
    std::vector<Box> boxes;
    for (Int3 w{0, 0, z}; w.y < pulp.size.y; ++w.y) {
      for (w.x = 0; w.x < pulp.size.x; ++w.x) {
        if (pulp[w] != 0)
          add_apart(covering(box_of_bits(w, pulp[w]), to_scan).grown(margin).clipped(layer), boxes);
      }
    }
    std::vector<Box> sheets;
    for (int slice = layer.low.z; slice < layer.high.z; ++slice) {
      for (const Box& box : boxes) sheets.push_back(box.slices(slice, slice + 1));
    }
    return sheets;
  };
  return joined(parallel_map(overview.executor(), layers.size().z,
                             [&](int layer) { return sheets_of_layer(layers.low.z + layer); }));
}

Mask words_of_sheets(Executor& executor, Int3 size, std::span<const Box> sheets) {
  const auto boxes = Volume<Box>::upload(executor, sheets);
  Mask mask(executor, size);
  for_each(executor, {1, size.y, size.z}, MarkSheetWords{boxes.view(), mask.view()});
  return mask;
}

}  // namespace gpuseg::tooth
