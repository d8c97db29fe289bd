#include "tests/simulator/machine/shared_memory.h"

#include "tests/simulator/fault.h"
#include "tests/simulator/machine/warp.h"

namespace simulator {

SharedMemory::SharedMemory(const Program& program, std::size_t dynamic_bytes)
    : granule_shift_(std::countr_zero(program.narrowest_shared_access)),
      data_(program.dynamic_shared_offset + dynamic_bytes),
      granules_(data_.size() >> granule_shift_) {
  std::vector<Extent> arrays = program.shared_arrays;
  arrays.push_back({program.dynamic_shared_offset, dynamic_bytes});
  for (const auto& [offset, bytes] : arrays) {
    for (std::size_t granule = offset >> granule_shift_; granule < (offset + bytes) >> granule_shift_;
         ++granule)
      granules_[granule].mapped = true;
  }
}

bool SharedMemory::is_unordered(const Touch& earlier, const Touch& now) const {
  if (earlier.time < block_barrier_) return false;
  return earlier.warp != now.warp || (earlier.lane != now.lane && earlier.time >= warp_barriers_[now.warp]);
}

u8* SharedMemory::locate(u64 address, std::size_t bytes, Access access, int thread) {
  const Touch now{now_, static_cast<std::int16_t>(thread / kLanes),
                  static_cast<std::int16_t>(thread % kLanes)};
  const u64 end = (address + bytes) >> granule_shift_;
  for (u64 index = address >> granule_shift_; index != end; ++index) {
    if (index >= granules_.size() || !granules_[index].mapped)
      throw Fault("an access outside a shared array");
    auto& [read, write, atomic] = granules_[index].touches;
    if (is_unordered(write, now) || (access != Access::kRead && is_unordered(read, now)) ||
        (access != Access::kAtomic && is_unordered(atomic, now)))
      throw Fault("a race in shared memory");
    if (access != Access::kWrite && write.time < block_start_)
      throw Fault("a read of unwritten shared memory");
    Touch& own = granules_[index].touches[static_cast<int>(access)];
    own = !is_unordered(own, now)
              ? now
              : Touch{now_, own.warp == now.warp ? now.warp : Touch::kSeveral, Touch::kSeveral};
  }
  return data_.data() + address;
}

}  // namespace simulator
