#include "tests/simulator/machine/global_memory.h"

#include "tests/simulator/fault.h"

namespace simulator {

u64 GlobalMemory::allocate(std::size_t bytes, int device) {
  allocations_.push_back({std::vector<u8>(bytes), std::vector<u8>(bytes), bytes, device});
  return kWindow + ((allocations_.size() - 1) << kOffsetBits) + kStart;
}

void GlobalMemory::free(u64 address) {
  allocations_.at((address - kWindow) >> kOffsetBits) = {{}, {}, 0, kFreed};
}

std::size_t GlobalMemory::size_of(u64 address) const {
  const u64 number = (address - kWindow) >> kOffsetBits;
  if (number >= allocations_.size() || (address & kOffsetMask) != kStart ||
      allocations_[number].device == kFreed)
    throw Fault("{:#x} is not the start of an allocation", address);
  return allocations_[number].data.size();
}

void GlobalMemory::refuse(u64 address, std::size_t bytes, int device) const {
  const u64 number = (address - kWindow) >> kOffsetBits;
  if (number >= allocations_.size()) throw Fault("{:#x} is a host pointer or no pointer at all", address);
  const Allocation& allocation = allocations_[number];
  if (allocation.device == kFreed) throw Fault("an access to freed memory");
  if (allocation.device != device) throw Fault("an access to another device's memory");
  throw Fault("{} bytes at offset {} are outside an allocation of {}", bytes,
              static_cast<std::int64_t>((address & kOffsetMask) - kStart), allocation.data.size());
}

void GlobalMemory::track(Allocation& allocation, u64 offset, std::size_t bytes, Access access) {
  for (u64 at = offset; at < offset + bytes; ++at) {
    if (allocation.written[at] != 0) continue;
    if (access != Access::kWrite)
      throw Fault("a read of unwritten memory, at offset {} of {} bytes", at, allocation.data.size());
    allocation.written[at] = 1;
    --allocation.unwritten_bytes;
  }
}

}  // namespace simulator
