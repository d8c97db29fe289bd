// BlockMemory resolves every address that a running block uses, in global, shared, local and parameter
// memory.
#pragma once

#include "tests/simulator/machine/grid.h"
#include "tests/simulator/machine/shared_memory.h"
#include "tests/simulator/machine/warp.h"

namespace simulator {

enum class Space : u8 { kGlobal, kShared, kLocal, kParameter, kGeneric };

/// Shared and local memory start at these generic addresses.
inline constexpr u64 kSharedWindow = u64{2} << 60;
inline constexpr u64 kLocalWindow = u64{3} << 60;

using Places = std::array<u8*, kLanes>;

class BlockMemory {
 public:
  struct Request {
    Space space;
    Access access;
    std::size_t bytes;
    int warp;
  };

  BlockMemory(Launch& launch, GlobalMemory& global);

  /// Checks one warp instruction's accesses, counts its sectors, and returns where each lane's bytes are
  /// kept.
  Places locate(const Request& request, const Lanes& addresses, u32 lanes);

  SharedMemory shared;
  std::int64_t sector_bytes = 0;

 private:
  u8* locate_private(const Request& request, Space space, u64 address, int thread);

  Launch& launch_;
  GlobalMemory& global_;
  std::vector<u8> local_;
};

}  // namespace simulator
