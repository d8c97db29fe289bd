// The simulator runs a launch one block at a time, and a block one warp at a time from barrier to barrier.
// The blocks of a cooperative launch take turns, and each runs as far as it can get.
#pragma once

#include "tests/simulator/machine/global_memory.h"

namespace simulator {

struct Dimensions {
  u32 x = 1, y = 1, z = 1;

  [[nodiscard]] u64 count() const { return u64{x} * y * z; }
  [[nodiscard]] std::array<u64, 3> position_of(u64 index) const {
    return {index % x, index / x % y, index / x / y};
  }
};

struct Launch {
  const Program* program = nullptr;
  Dimensions blocks, threads;
  std::vector<u8> parameters;  // The bytes are laid out as Program::parameters says.
  std::size_t dynamic_shared_bytes = 0;
  int device = 0;
  bool cooperative = false;  // All the blocks of a cooperative launch are resident at once.
};

/// Runs a launch under `settings()`, and adds its work to `counts()`. Throws a Fault that names the kernel,
/// the block and the instruction.
void run_grid(Launch& launch, GlobalMemory& global);

}  // namespace simulator
