// This file implements `reduce` with cub::DeviceReduce, and has the macro that compiles it for a functor.
// thrust::reduce is not used, because it waits for the GPU in order to return the result to the host.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "kernels/core/loops.cuh"
#include "kernels/core/merge.h"
#include "kernels/core/reductions.h"
#include "kernels/core/temporary_storage.cuh"

namespace gpuseg::cuda {

/// This functor returns what the position at an index adds to a reduction, which is nothing if the position
/// lies outside the domain.
template <class Domain, class Op>
struct Contribution {
  Domain domain;
  GridIndex position_of;
  Op op;

  GPUSEG_HD typename Op::Result operator()(int index) const {
    const Int3 p = position_of(index);
    typename Op::Result result{};
    if constexpr (std::is_same_v<Domain, Int3>) {
      op(p, result);
    } else if constexpr (std::is_same_v<Domain, MaskView>) {
      if (domain[p]) op(p, result);
    } else {
      if (domain.mask.words[{p.x / kWordBits, p.y, p.z}] != 0) op(p, domain.mask[p], result);
    }
    return result;
  }
};

template <class Domain, class Op>
void reduce(const Stream& stream, Executor& executor, Domain domain, const Op& op, typename Op::Result* out) {
  const Int3 grid = grid_of(domain);
  const auto contributions = thrust::make_transform_iterator(
      thrust::counting_iterator<int>(0),
      Contribution<Domain, Op>{domain, GridIndex(max(grid, all_axes(1))), op});
  const int count = is_empty(grid) ? 0 : static_cast<int>(voxel_count(grid));
  with_temporary_storage(executor, "queueing a reduction", [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(storage, bytes, contributions, out, count, Merge{},
                                     typename Op::Result{}, stream.handle);
  });
}

}  // namespace gpuseg::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define GPUSEG_REDUCE(Domain, Op) \
  template void cuda::reduce(const Stream&, Executor&, Domain, const Op&, Op::Result*)
// NOLINTEND(bugprone-macro-parentheses)
