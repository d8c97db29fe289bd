// This file simulates a block's shared memory, and detects data races in it whatever the order of the warps.
#pragma once

#include "tests/simulator/machine/global_memory.h"

namespace simulator {

/// Two threads race if they touch the same byte with no barrier between them, one of them changes it, and
/// not both are atomic. Within a warp, `__syncwarp` is such a barrier too.
class SharedMemory {
 public:
  SharedMemory(const Program& program, std::size_t dynamic_bytes);

  /// Forgets the last block's content.
  void start_block() { block_start_ = block_barrier_ = ++now_; }
  void synchronise_block() { block_barrier_ = ++now_; }
  void synchronise_warp(int warp) { warp_barriers_.at(warp) = ++now_; }

  /// Returns where the simulator keeps the bytes. Throws Fault at a race, at an access outside an array, or
  /// at a read of unwritten bytes.
  u8* locate(u64 address, std::size_t bytes, Access access, int thread);

 private:
  /// A Touch records which threads have read, written or atomically changed a granule since the last barrier.
  struct Touch {
    static constexpr std::int16_t kSeveral = -1;
    u32 time = 0;
    std::int16_t warp = 0, lane = 0;
  };
  /// A Granule is the unit in which races are tracked, and is as wide as the kernel's narrowest access.
  struct Granule {
    std::array<Touch, 3> touches;  // The index is the kind of Access.
    bool mapped = false;
  };

  [[nodiscard]] bool is_unordered(const Touch& earlier, const Touch& now) const;

  int granule_shift_;
  std::vector<u8> data_;
  std::vector<Granule> granules_;
  u32 now_ = 0;  // This clock advances at every barrier.
  u32 block_start_ = 0, block_barrier_ = 0;
  std::array<u32, 32> warp_barriers_{};
};

}  // namespace simulator
