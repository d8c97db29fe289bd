#include "tests/simulator/machine/block_memory.h"

#include "tests/simulator/fault.h"

namespace simulator {
namespace {

/// This class counts the distinct 32-byte sectors of one warp instruction.
class Sectors {
 public:
  static constexpr int kBytes = 32;

  void add(u64 address) {
    const u64 sector = address / kBytes;
    if (sector == last_) return;
    last_ = sector;
    if (sector <= highest_ &&
        std::find(seen_.begin(), seen_.begin() + count_, sector) != seen_.begin() + count_)
      return;
    highest_ = std::max(highest_, sector);
    seen_[count_++] = sector;
  }
  [[nodiscard]] int count() const { return count_; }

 private:
  std::array<u64, kLanes> seen_;
  u64 last_ = 0, highest_ = 0;
  int count_ = 0;
};

}  // namespace

BlockMemory::BlockMemory(Launch& launch, GlobalMemory& global)
    : shared(*launch.program, launch.dynamic_shared_bytes),
      launch_(launch),
      global_(global),
      local_(launch.program->local_bytes * launch.threads.count(), 0xFF) {}

Places BlockMemory::locate(const Request& request, const Lanes& addresses, u32 lanes) {
  constexpr u64 kWindowMask = u64{15} << 60;
  Places places;
  Sectors sectors;
  each_lane(lanes, [&](int lane) {
    u64 address = addresses[lane];
    Space space = request.space;
    if (space == Space::kGeneric) {
      const u64 window = address & kWindowMask;
      space = window == kSharedWindow  ? Space::kShared
              : window == kLocalWindow ? Space::kLocal
                                       : Space::kGlobal;
    }
    if ((address & (request.bytes - 1)) != 0)
      throw Fault("a misaligned access of {} bytes at {:#x}", request.bytes, address);
    if (space == Space::kGlobal) {
      places[lane] = global_.locate(address, request.bytes, request.access, launch_.device);
      sectors.add(address);
    } else {
      places[lane] = locate_private(request, space, static_cast<u32>(address), request.warp * kLanes + lane);
    }
  });
  sector_bytes += std::int64_t{Sectors::kBytes} * sectors.count();
  return places;
}

u8* BlockMemory::locate_private(const Request& request, Space space, u64 address, int thread) {
  if (space == Space::kShared) return shared.locate(address, request.bytes, request.access, thread);
  const std::size_t size = space == Space::kLocal ? launch_.program->local_bytes : launch_.parameters.size();
  if (address + request.bytes > size) throw Fault("an access outside a thread's local memory or parameters");
  return (space == Space::kLocal ? local_.data() + thread * size : launch_.parameters.data()) + address;
}

}  // namespace simulator
