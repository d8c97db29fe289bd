#include "kernels/image/components.h"

#include <algorithm>

#include "kernels/image/components_ops.h"

namespace gpuseg {

namespace {

/// Allocates a table with one integer for each run that the mask could have.
Volume<int> run_table(const Mask& mask) {
  return {mask.executor(), word_grid(mask.size()) * Int3{1, 1, Runs::kMaxInWord}};
}

Mask filter_components(const Mask& mask, u32 invert, MaskView counted, int min_voxels, float min_share) {
  Volume<int> parents = run_table(mask);
  Volume<int> counts = run_table(mask);
  Mask out(mask.executor(), mask.size());
  run(mask.executor(), mask.size(),
      FilterComponents{{mask.view(), invert},
                       {parents.view()},
                       counts.view(),
                       counted,
                       min_voxels,
                       min_share,
                       out.view().words});
  return out;
}

}  // namespace

Components::Components(Mask mask) : mask_(std::move(mask)) {
  Executor& executor = mask_.executor();
  const Int3 words = word_grid(mask_.size());
  const Runs runs{mask_.view()};
  Volume<int> parents = run_table(mask_);
  const Forest forest{parents.view()};
  slots_ = run_table(mask_);
  for_each(executor, words, InitialiseRuns{runs, forest, slots_.view()});
  for_each(executor, words, JoinRuns{runs, forest});
  const Int3 rows{1, words.y, words.z};
  const Volume<u32> offsets = row_offsets(executor, words, CountRoots{runs, forest});
  for_each(executor, rows, NumberRoots{runs, forest, {offsets.data(), rows}, slots_.view()});
  const u32 count = offsets.download(voxel_count(rows), 1)[0];
  auto table = Volume<Component>::upload(executor, std::vector<Component>(count));
  for_each(executor, words, DescribeRuns{runs, forest, slots_.view(), table.view()});
  list_ = table.download();
  std::sort(list_.begin(), list_.end(), [](const Component& a, const Component& b) {
    return a.voxels != b.voxels ? a.voxels > b.voxels : a.root < b.root;
  });
}

Mask Components::keep(const std::function<bool(std::size_t)>& wanted) const {
  Executor& executor = mask_.executor();
  std::vector<u8> by_slot(list_.size());
  for (std::size_t i = 0; i < list_.size(); ++i) by_slot[list_[i].slot] = wanted(i) ? 1 : 0;
  const auto flags = Volume<u8>::upload(executor, by_slot);
  Mask out(executor, mask_.size());
  for_each(executor, word_grid(mask_.size()),
           KeepRuns{{mask_.view()}, slots_.view(), flags.view(), out.view().words});
  return out;
}

Mask connected_to(const Mask& mask, const Mask& seeds) {
  return filter_components(mask, 0, seeds.view(), 1, 0);
}
Mask major_components(const Mask& mask, float share) {
  return filter_components(mask, 0, mask.view(), 1, share);
}
Mask remove_small_components(const Mask& mask, int min_voxels) {
  return filter_components(mask, 0, mask.view(), min_voxels, 0);
}
Mask fill_holes(const Mask& mask) { return filter_components(mask, ~0U, {}, 1, 0); }

}  // namespace gpuseg
