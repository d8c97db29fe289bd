#include "kernels/image/distance.h"

#include <stdexcept>

#include "kernels/core/loops.h"
#include "kernels/image/distance_ops.h"
#include "kernels/image/mask.h"

namespace gpuseg {
namespace {

void run_pass(Executor& executor, const NearestAlong<1>& one) {
  constexpr int kCpuRun = 16;
  const NearestAlong<kCpuRun> runs{one.in, one.axis, one.shift, one.side, one.reach, one.far, one.out};
  if (executor.stream() == nullptr && one.out.size.x >= kCpuRun) {
    cpu::for_each(executor, runs.grid(), runs);
  } else {
    for_each(executor, one.grid(), one);
  }
}

/// Returns the voxels of `region` that are further than `distance` from the mask.
Mask farther_than(const Mask& mask, const Box& region, int distance) {
  const Volume<int> distances = squared_distances(mask, region, distance);
  return select(mask.executor(), region.size(), IsFartherThan{distances.view(), distance});
}

}  // namespace

Volume<int> squared_distances(const Mask& mask, const Box& region, int max_distance, Int3 sides) {
  if (max_distance < 0 || max_distance > kLongestDistance || smallest(sides) < 1)
    throw std::invalid_argument(
        "a distance transform needs positive sides, and a range that fits its integers");
  Executor& executor = mask.executor();
  if (region.empty()) return {executor, Int3{}};
  const int far = square(max_distance) + 1;
  const Int3 reach = min(all_axes(max_distance) / sides, max(region.high, mask.size() - region.low));
  const Box seeds{{region.low.x - reach.x, 0, 0},
                  {region.high.x + reach.x, max(mask.size().y, 1), max(mask.size().z, 1)}};
  const Mask padded = crop(mask, seeds);
  Volume<int> distances(executor, seeds.size());
  executor.fill(distances.data(), SeedDistances::kUnreachedByte, distances.bytes());
  for_each(executor, MaskWords{padded.view()}, SeedDistances{distances.view()});
  for (int axis = 0; axis < 3; ++axis) {
    Int3 size = distances.size();
    size[axis] = region.size()[axis];
    Volume<int> next(executor, size);
    run_pass(executor, {distances.view(), axis, region.low[axis] - seeds.low[axis], sides[axis], reach[axis],
                        far, next.view()});
    distances = std::move(next);
  }
  return distances;
}

Mask closing_by_ball(const Mask& mask, int radius) {
  const Box grid = Box::whole(mask.size());
  const Mask free_centres = farther_than(mask, grid.grown(radius), radius);
  return farther_than(free_centres, grid.moved(all_axes(radius)), radius);
}

}  // namespace gpuseg
