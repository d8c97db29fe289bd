// The CUDA side of `reduce` in loops.h. It has a header of its own because CUB's is slow to compile.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "kernels/core/grid_index.h"
#include "kernels/core/launch.cuh"
#include "kernels/core/loops.h"

namespace gpuseg::cuda {

struct Merge {
  template <class Result>
  GPUSEG_HD Result operator()(Result a, const Result& b) const {
    a.merge(b);
    return a;
  }
};

/// What one position adds to a reduction.
template <class Op>
struct Term {
  Op op;

  GPUSEG_HD typename Op::Result operator()(Int3 p) const {
    typename Op::Result term{};
    op(p, term);
    return term;
  }
};

template <class Op>
typename Op::Result reduce(const Stream& /*stream*/, Executor& executor, Int3 grid, const Op& op) {
  using Result = typename Op::Result;
  Result total{};
  Volume<Result> part(executor, 1);
  for_index_ranges(grid, Term<Op>{op}, [&](const auto& term_at, int count) {
    const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), term_at);
    run_cub(executor, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceReduce::Reduce(storage, bytes, terms, part.data(), count, Merge{}, Result{}, stream);
    });
    total.merge(part.download()[0]);
  });
  return total;
}

}  // namespace gpuseg::cuda

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define GPUSEG_REDUCE(Op) template Op::Result cuda::reduce(const Stream&, Executor&, Int3, const Op&)
