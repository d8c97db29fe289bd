#include "tests/simulator/machine/grid.h"

#include <numeric>
#include <optional>
#include <random>

#include "tests/simulator/fault.h"
#include "tests/simulator/machine/block_memory.h"
#include "tests/simulator/machine/warp_scheduler.h"
#include "tests/simulator/simulator.h"

namespace simulator {
namespace {

/// Places in kSpecialRegisters.
enum Special : u8 { kThread = 0, kThreads = 3, kBlock = 6, kBlocks = 9, kLane = 12 };

std::vector<u32> in_order(u64 count, Order order) {
  static std::minstd_rand random;
  std::vector<u32> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  if (order == Order::kBackwards) std::reverse(indices.begin(), indices.end());
  if (order == Order::kShuffled) std::shuffle(indices.begin(), indices.end(), random);
  return indices;
}

class Block {
 public:
  Block(Launch& launch, GlobalMemory& global)
      : launch_(launch), program_(*launch.program), memory_(launch, global) {
    const u64 warps = (launch.threads.count() + kLanes - 1) / kLanes;
    static std::vector<Lanes> registers;  // kept between launches, since it is large
    registers.resize(std::max<std::size_t>(registers.size(), warps * program_.register_count));
    for (u64 index = 0; index < warps; ++index) {
      const Warp warp{&registers[index * program_.register_count], &memory_, static_cast<int>(index)};
      set_constants(warp);
      warps_.emplace_back(program_, warp);
    }
  }

  void run(u64 index) {
    memory_.shared.start_block();
    for (WarpScheduler& warp : warps_) {
      for (int axis = 0; axis < 3; ++axis)
        warp.warp.registers[kBlock + axis].fill(launch_.blocks.position_of(index)[axis]);
      const u64 threads = std::min<u64>(launch_.threads.count() - u64{kLanes} * warp.warp.index, kLanes);
      warp.start(static_cast<u32>((u64{1} << threads) - 1));
    }
    while (const std::optional<u32> barrier = run_to_barrier(index)) {
      if (!is_removed(*barrier)) memory_.shared.synchronise_block();
      for (WarpScheduler& warp : warps_) warp.pass_barrier();
    }
  }

  [[nodiscard]] KernelCounts work() const {
    KernelCounts sum{0, 0, memory_.sector_bytes};
    for (const WarpScheduler& warp : warps_) sum.warp_instructions += warp.instructions;
    return sum;
  }

 private:
  void set_constants(const Warp& warp) const {
    for (const auto& [value, target] : program_.constants) warp.registers[target].fill(value);
    const auto& [program, blocks, threads, parameters, shared_bytes, device] = launch_;
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto set = [&](Special first, const auto& values) {
        for (std::size_t i = 0; i < values.size(); ++i) warp.registers[first + i][lane] = values[i];
      };
      const u32 below = (1U << lane) - 1;
      const u32 through = below << 1 | 1;
      set(kThread, threads.position_of(warp.index * kLanes + lane));
      set(kThreads, std::array{threads.x, threads.y, threads.z});
      set(kBlocks, std::array{blocks.x, blocks.y, blocks.z});
      set(kLane, std::array{static_cast<u32>(lane), below, through, ~below, ~through});
    }
  }

  /// The barrier at which all remaining threads wait, or nothing once all have ended.
  std::optional<u32> run_to_barrier(u64 block) {
    std::optional<u32> barrier;
    for (const u32 index : in_order(warps_.size(), settings().order)) {
      try {
        warps_[index].run(barrier);
      } catch (const Fault& fault) {
        throw Fault("{}, at `{}` in warp {} of block {} of {}", fault.what(),
                    program_.texts[warps_[index].current], index, block, program_.name);
      }
    }
    return barrier;
  }

  /// A removed barrier still gathers the warps, but orders none of their accesses.
  bool is_removed(u32 barrier) {
    const auto [known, is_new] = removed_.emplace(barrier, false);
    if (is_new) {
      const std::string name = fmt::format("instruction {} of {}", barrier, program_.name);
      counts().barriers.insert(name);
      known->second = name == settings().removed_barrier;
    }
    return known->second;
  }

  Launch& launch_;
  const Program& program_;
  BlockMemory memory_;
  std::vector<WarpScheduler> warps_;
  std::map<u32, bool> removed_;
};

}  // namespace

void run_grid(Launch& launch, GlobalMemory& global) {
  // A block of CUB's scans waits for those before it, which a GPU has always started.
  const bool waits_for_earlier = launch.program->name.find("cub::") < launch.program->name.find('<');
  Block block(launch, global);
  for (const u32 index :
       in_order(launch.blocks.count(), waits_for_earlier ? Order::kForwards : settings().order))
    block.run(index);
  for (KernelCounts* total :
       {static_cast<KernelCounts*>(&counts()), &counts().kernels[launch.program->name]}) {
    total->warp_instructions += block.work().warp_instructions;
    total->sector_bytes += block.work().sector_bytes;
  }
}

}  // namespace simulator
