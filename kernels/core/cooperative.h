// A cooperative program is a sequence of loops in which each step depends on the results of the step before.
// It runs without the host, so a GPU needs one launch and no wait even if the data decide how many steps
// there are. A lone loop, reduction or histogram belongs in loops.h or reductions.h instead.
//
// A program is a functor with `operator()(threads)`. On the CPU one thread runs the program, and its loops
// spread over the executor's threads. On a GPU all the threads of one kernel run the program, share each
// loop, and meet at a barrier after it. Outside a loop, a program may therefore write only its own variables.
//
//   threads.for_each(domain, op)         calls op(p) for each position.
//   threads.select(domain, op, out)      stores op(p) in the mask `out`.
//   threads.reduce(domain, op)           calls op(p, result) for each position, and returns the result.
//   threads.histogram(domain, op, then)  counts the bins op(p), and returns then(thread_block, histogram).
//   threads.in_one_block(step)           returns step(thread_block), for a step that is too small to spread.
//
// A thread block shares out small loops with `thread_block.for_each(count, op)`, and its threads share the
// variables that are declared GPUSEG_SHARED. The functors follow the rules in reductions.h.
#pragma once

#include "kernels/core/reductions.h"

namespace gpuseg {

namespace cuda {
template <class Program>
void run(const Stream& stream, i64 positions, const Program& program);
}

namespace cpu {

struct ThreadBlock {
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
    std::vector<u32> below(kHistogramBins + 1);
    cpu::histogram(executor_, domain, op, below.data());
    return in_one_block([&](ThreadBlock block) { return then(block, Histogram(below.data())); });
  }
  template <class Step>
  static auto in_one_block(const Step& step) {
    return vectorised([&] { return step(ThreadBlock()); });
  }

 private:
  Executor& executor_;
};

}  // namespace cpu

/// This wrapper runs a program and stores the value that it returns in the executor's memory.
template <class Program>
struct Returning {
  Program program;
  typename Program::Result* out;

  GPUSEG_HD void load() { load_parameters(program); }
  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& threads) const {
    const typename Program::Result result = program(threads);
    threads.in_one_block([&](auto block) { block.for_each(1, [&](int) { *out = result; }); });
  }
};

/// Queues a program and does not wait. `grid` is roughly the size of the program's largest loop, and sets the
/// number of a GPU's blocks. If the program has a `Result`, it is returned as a Pending value (pending.h),
/// which the GPU may still be computing.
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
          cpu::CooperativeGrid threads(executor);
          program(threads);
        });
  }
}

}  // namespace gpuseg
