// This file runs CUB's device-wide algorithms with temporary storage from an executor's memory pool.
#pragma once

#include "kernels/core/launch.cuh"

namespace gpuseg::cuda {

/// Calls `algorithm(storage, bytes)` twice, as CUB asks: first to learn the size of its temporary storage,
/// and then to queue its work. Throws CudaError, whose message says what the GPU was `doing`.
template <class Algorithm>
void with_temporary_storage(Executor& executor, const char* doing, const Algorithm& algorithm) {
  const CurrentDevice current(executor.stream()->device);
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), doing);
  Volume<u8> storage(executor, static_cast<int>(bytes));
  check(algorithm(storage.data(), bytes), doing);
}

}  // namespace gpuseg::cuda
