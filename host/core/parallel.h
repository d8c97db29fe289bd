// The results and failures of these parallel loops do not depend on the number of threads.
#pragma once

#include <exception>

#include "kernels/core/executor.h"

namespace gpuseg {

inline void rethrow_first(const std::vector<std::exception_ptr>& failures) {
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

/// Calls `body(begin, end)` on ranges in parallel. If several throw, the lowest range's exception is
/// rethrown.
template <class Body>
void parallel_for_in_order(Executor& threads, i64 count, const Body& body) {
  std::vector<std::exception_ptr> failures(count);
  threads.parallel_for(count, [&](i64 begin, i64 end) {
    try {
      body(begin, end);
    } catch (...) {
      failures[begin] = std::current_exception();
    }
  });
  rethrow_first(failures);
}

/// Returns the results of `make(i)` for i in [0, count), computed in parallel.
template <class Make>
auto parallel_map(Executor& threads, i64 count, const Make& make) {
  std::vector<decltype(make(0))> results(count);
  threads.parallel_for(count, [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) results[i] = make(static_cast<int>(i));
  });
  return results;
}

/// Runs the tasks in parallel, and waits for all of them.
template <class... Tasks>
void parallel_invoke(Executor& threads, const Tasks&... tasks) {
  const std::function<void()> all[] = {tasks...};
  parallel_for_in_order(threads, std::ssize(all), [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) all[i]();
  });
}

template <class T>
std::vector<T> joined(const std::vector<std::vector<T>>& parts) {
  std::vector<T> all;
  for (const std::vector<T>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace gpuseg
