// This file simulates device memory. Its addresses are not the host's, so neither side can follow the other's
// pointers.
#pragma once

#include <algorithm>
#include <vector>

#include "tests/simulator/ptx/program.h"

namespace simulator {

enum class Access : u8 { kRead, kWrite, kAtomic };

class GlobalMemory {
 public:
  /// Returns the address of a new allocation. No address is ever used twice.
  u64 allocate(std::size_t bytes, int device);
  void free(u64 address);
  /// Returns the size of the allocation that starts at `address`. Throws Fault if there is none.
  [[nodiscard]] std::size_t size_of(u64 address) const;

  /// Returns where the simulator keeps the bytes. Throws Fault unless they lie in one live allocation of
  /// `device` and, for any access but a plain write, have all been written.
  u8* locate(u64 address, std::size_t bytes, Access access, int device) {
    const u64 offset = (address & kOffsetMask) - kStart;
    const u64 number = (address - kWindow) >> kOffsetBits;
    if (number >= allocations_.size()) refuse(address, bytes, device);
    Allocation& allocation = allocations_[number];
    if (offset > allocation.data.size() || bytes > allocation.data.size() - offset ||
        allocation.device != device)
      refuse(address, bytes, device);
    if (allocation.unwritten_bytes > 0) track(allocation, offset, bytes, access);
    return allocation.data.data() + offset;
  }

 private:
  /// An address is the sum of kWindow, the allocation's shifted number, and an offset from kStart. An access
  /// just before or after an allocation therefore never lands in another.
  static constexpr u64 kWindow = u64{1} << 60;
  static constexpr int kOffsetBits = 38;
  static constexpr u64 kOffsetMask = (u64{1} << kOffsetBits) - 1;
  static constexpr u64 kStart = u64{1} << (kOffsetBits - 1);
  static constexpr int kFreed = -1;

  struct Allocation {
    std::vector<u8> data;
    std::vector<u8> written;
    std::size_t unwritten_bytes;
    int device;
  };

  [[noreturn]] void refuse(u64 address, std::size_t bytes, int device) const;
  static void track(Allocation& allocation, u64 offset, std::size_t bytes, Access access);

  std::vector<Allocation> allocations_;
};

}  // namespace simulator
