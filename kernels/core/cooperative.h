// Programs of several loops, with decisions between them, that run without the host.
//
// A program is a functor `operator()(team)`. On the CPU one thread runs it, and its loops spread over the
// executor's threads. On a GPU it is one cooperative kernel: all its threads run the program in step, share
// each loop's work, and meet at a barrier after it. So outside a loop a program writes only its own
// variables.
//
//   team.for_each(domain, op)           as in loops.h
//   team.select(domain, op, out)        as in loops.h, into a mask's view
//   team.reduce(domain, op)             folds the domain with op(p, result), and returns the result
//   team.histogram(domain, op, then)    counts the bins of op(p), and returns then(block, histogram)
//   team.alone(step)                    returns step(block), for a step that is too small to spread out
//
// A block shares out small loops, `block.for_each(count, op)`, and has variables that are GPUSEG_SHARED.
// A reduction's `Result{}` is its identity, and its `merge` must not depend on order: integer sums, minima
// and maxima. A histogram's `op` returns a bin below kHistogramBins or kNoBin, for fewer than 2³² voxels.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

namespace cuda {
template <class Program>
void run(const Stream& stream, i64 positions, const Program& program);
}

namespace cpu {

struct Block {
  template <class Op>
  static void for_each(int count, const Op& op) {
    GPUSEG_INDEPENDENT
    for (int i = 0; i < count; ++i) op(i);
  }
};

class CooperativeGrid {
 public:
  explicit CooperativeGrid(Executor& executor) : executor_(executor) {}

  template <class Domain = Int3, class Op>
  void for_each(Domain domain, const Op& op) {
    cpu::for_each(executor_, domain, op);
  }
  template <class Domain, class Op>
  void select(Domain domain, const Op& op, BitView<u32> out) {
    cpu::select(executor_, domain, op, MaskSet<1>{{out}});
  }
  template <class Domain = Int3, class Op>
  typename Op::Result reduce(Domain domain, const Op& op) {
    return cpu::reduce(executor_, domain, op);
  }
  template <class Domain, class Op, class Then>
  auto histogram(Domain domain, const Op& op, const Then& then) {
    const std::vector<u32> below = cpu::histogram(executor_, domain, op);
    return alone([&](Block block) { return then(block, Histogram(below.data())); });
  }
  template <class Step>
  static auto alone(const Step& step) {
    return vectorised([&] { return step(Block()); });
  }

 private:
  Executor& executor_;
};

}  // namespace cpu

/// Stores what a program returns.
template <class Program>
struct Returning {
  Program program;
  typename Program::Result* out;

  GPUSEG_HD void load() { load_parameters(program); }
  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& team) const {
    const typename Program::Result result = program(team);
    team.alone([&](auto block) { block.for_each(1, [&](int) { *out = result; }); });
  }
};

/// Queues a program, and does not wait. `grid` is about that of its largest loop, and sets the size of a
/// GPU's team. If the program has a `Result`, that is returned as pending.
template <class Program>
auto run(Executor& executor, Int3 grid, const Program& program) {
  if constexpr (requires { typename Program::Result; }) {
    Volume<typename Program::Result> result(executor, 1);
    run(executor, grid, Returning<Program>{program, result.data()});
    return Pending(std::move(result));
  } else {
    dispatch(
        executor, all_axes(1), [&](const auto& stream) { cuda::run(stream, voxel_count(grid), program); },
        [&] {
          cpu::CooperativeGrid team(executor);
          program(team);
        });
  }
}

template <class Domain, class Op>
struct Reduce {
  using Result = typename Op::Result;
  Domain domain;
  Op op;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE Result operator()(CooperativeGrid& team) const {
    return team.reduce(domain, op);
  }
};

template <class Domain = Int3, class Op>
Pending<typename Op::Result> reduce(Executor& executor, Domain domain, const Op& op) {
  return run(executor, grid_of(domain), Reduce<Domain, Op>{domain, op});
}

template <class Domain, class Op>
struct CountBins {
  Domain domain;
  Op op;
  u32* below;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& team) const {
    team.histogram(domain, op, [&](auto block, Histogram counts) {
      block.for_each(kHistogramBins + 1, [&](int bin) { below[bin] = static_cast<u32>(counts.below(bin)); });
    });
  }
};

/// A histogram for the host. Reading it waits for the GPU.
struct PendingHistogram {
  Pending<u32> below;
  int bin_width = 1;

  Histogram operator*() const { return Histogram(below.values().data()).in_units(bin_width); }
};

template <class Domain = Int3, class Op>
PendingHistogram histogram(Executor& executor, Domain domain, const Op& op, int bin_width = 1) {
  Volume<u32> below(executor, kHistogramBins + 1);
  run(executor, grid_of(domain), CountBins<Domain, Op>{domain, op, below.data()});
  return {Pending(std::move(below)), bin_width};
}

}  // namespace gpuseg
