#include "kernels/image/components.h"

#include <algorithm>

#include "kernels/core/loops.h"
#include "kernels/image/components_ops.h"

namespace gpuseg {

namespace {

/// The runs of a mask, joined into trees, with a number for each that starts at 0.
struct JoinedRuns {
  Volume<int> parents, values;

  explicit JoinedRuns(const Mask& mask)
      : parents(mask.executor(), word_grid(mask.size()) * Int3{1, 1, Runs::kMaxInWord}),
        values(mask.executor(), parents.size()) {
    for_each(mask.executor(), word_grid(mask.size()),
             PlantRuns{{mask.view()}, {parents.view()}, values.view()});
    for_each(mask.executor(), word_grid(mask.size()), JoinRuns{{mask.view()}, {parents.view()}});
  }
};

/// Decided on the executor, with no list for the host to wait for.
Mask heavy_components(const Mask& mask, const Mask& counted, int least, float min_share) {
  JoinedRuns joined(mask);
  const Forest forest{joined.parents.view()};
  auto heaviest = Volume<int>::zeros(mask.executor(), all_axes(1));
  Mask out(mask.executor(), mask.size());
  for_each(mask.executor(), word_grid(mask.size()),
           WeighRoots{{mask.view()},
                      forest,
                      counted.view(),
                      min_share > 0 ? INT_MAX : least,
                      joined.values.view(),
                      heaviest.view()});
  for_each(
      mask.executor(), word_grid(mask.size()),
      KeepHeavy{
          {mask.view()}, forest, joined.values.view(), heaviest.view(), least, min_share, out.view().words});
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

std::vector<int> Components::overlap(const Mask& other) const {
  Executor& executor = mask_.executor();
  auto counts = Volume<int>::zeros(executor, {static_cast<int>(list_.size()), 1, 1});
  for_each(executor, word_grid(mask_.size()),
           CountOverlap{{mask_.view()}, slots_.view(), other.view(), counts.view()});
  const std::vector<int> by_slot = counts.download();
  std::vector<int> by_place;
  by_place.reserve(list_.size());
  for (const Component& component : list_) by_place.push_back(by_slot[component.slot]);
  return by_place;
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

Mask connected_to(const Mask& mask, const Mask& seeds) { return heavy_components(mask, seeds, 1, 0); }
Mask major_components(const Mask& mask, float share) { return heavy_components(mask, mask, 1, share); }
Mask without_specks(const Mask& mask, int min_voxels) { return heavy_components(mask, mask, min_voxels, 0); }

Mask fill_holes(const Mask& mask) { return ~connected_to(~mask, border_mask(mask.executor(), mask.size())); }

}  // namespace gpuseg
