#include "kernels/image/components.h"

#include <algorithm>

#include "kernels/core/loops.h"
#include "kernels/image/components_ops.h"

namespace gpuseg {

namespace {

/// The union-find forest of a mask's runs, with one zero-initialised integer for each run.
struct JoinedRuns {
  Volume<int> parents, values;

  explicit JoinedRuns(const Mask& mask)
      : parents(mask.executor(), word_grid(mask.size()) * Int3{1, 1, Runs::kMaxInWord}),
        values(mask.executor(), parents.size()) {
    for_each(mask.executor(), word_grid(mask.size()),
             InitialiseRuns{{mask.view()}, {parents.view()}, values.view()});
    for_each(mask.executor(), word_grid(mask.size()), JoinRuns{{mask.view()}, {parents.view()}});
  }
};

/// The components with at least `min_voxels` voxels in `counted`, and at least `min_share` of the largest
/// such count. Does not wait for the GPU.
Mask filter_components_by_size(const Mask& mask, const Mask& counted, int min_voxels, float min_share) {
  JoinedRuns joined(mask);
  const Forest forest{joined.parents.view()};
  auto largest = Volume<int>::zeros(mask.executor(), all_axes(1));
  Mask out(mask.executor(), mask.size());
  for_each(mask.executor(), word_grid(mask.size()),
           CountComponentVoxels{{mask.view()},
                                forest,
                                counted.view(),
                                min_share > 0 ? INT_MAX : min_voxels,
                                joined.values.view(),
                                largest.view()});
  for_each(mask.executor(), word_grid(mask.size()),
           KeepLargeComponents{{mask.view()},
                               forest,
                               joined.values.view(),
                               largest.view(),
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
  JoinedRuns joined(mask_);
  const Forest forest{joined.parents.view()};
  slots_ = std::move(joined.values);
  auto count = Volume<int>::zeros(executor, all_axes(1));
  for_each(executor, words, NumberRoots{runs, forest, slots_.view(), count.view()});
  auto table = Volume<Component>::upload(executor, std::vector<Component>(count.download()[0]));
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
  return filter_components_by_size(mask, seeds, 1, 0);
}
Mask major_components(const Mask& mask, float share) {
  return filter_components_by_size(mask, mask, 1, share);
}
Mask remove_small_components(const Mask& mask, int min_voxels) {
  return filter_components_by_size(mask, mask, min_voxels, 0);
}

Mask fill_holes(const Mask& mask) { return ~connected_to(~mask, border_mask(mask.executor(), mask.size())); }

}  // namespace gpuseg
