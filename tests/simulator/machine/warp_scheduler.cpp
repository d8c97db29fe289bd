#include "tests/simulator/machine/warp_scheduler.h"

#include "tests/simulator/fault.h"

namespace simulator {

void WarpScheduler::start(u32 lanes) {
  paths_ = {{0, alive_ = lanes}};
  started_at_ = instructions;
}

bool WarpScheduler::run(std::optional<u32>& barrier) {
  // A warp that takes more instructions than this in one block is taken to be stuck.
  constexpr std::int64_t kMaxInstructions = 200'000'000;
  while (true) {
    auto deepest = paths_.end();
    for (auto path = paths_.begin(); path != paths_.end(); ++path) {
      if ((deepest == paths_.end() || code_[path->at].depth > code_[deepest->at].depth) && can_run(*path))
        deepest = path;
    }
    if (deepest == paths_.end()) break;
    const Path path = *deepest;
    if (code_[path.at].flow == Flow::kPoll) {
      gave_way_ = !gave_way_;
      if (gave_way_) return false;
    }
    paths_.erase(deepest);
    follow(path);
    if (instructions - started_at_ > kMaxInstructions) throw Fault("a loop that does not end");
  }
  for (const Path& path : paths_) {
    current = path.at;
    if (code_[path.at].flow != Flow::kBarrier) throw Fault("lanes wait for others that never come");
  }
  for (const Path& path : paths_) {
    if (barrier.value_or(path.at) != path.at) throw Fault("threads wait at different barriers");
    barrier = path.at;
  }
  return true;
}

void WarpScheduler::pass_barrier() {
  for (Path& path : paths_) {
    ++path.at;
    ++instructions;
  }
}

void WarpScheduler::add(Path path) {
  if (path.lanes == 0) return;
  for (Path& other : paths_) {
    if (other.at != path.at) continue;
    other.lanes |= path.lanes;
    return;
  }
  paths_.push_back(path);
}

bool WarpScheduler::can_run(Path path) const {
  const Instruction& instruction = code_[path.at];
  if (instruction.flow != Flow::kCollective) return instruction.flow != Flow::kBarrier;
  u32 members = 0;
  each_lane(guarded(instruction, path.lanes), [&](int lane) {
    const auto mask = static_cast<u32>(warp.registers[instruction.member_mask][lane]);
    if ((mask >> lane & 1) == 0) throw Fault("a lane is not in its own member mask");
    members |= mask;
  });
  return (members & alive_ & ~path.lanes) == 0;
}

u32 WarpScheduler::guarded(const Instruction& instruction, u32 lanes) const {
  if (instruction.guard == Instruction::kNoRegister) return lanes;
  const u32 holds = lanes_where(warp.registers[instruction.guard]);
  return lanes & (instruction.guard_negated ? ~holds : holds);
}

/// Runs a path up to its next branch, or to where it might meet or wait for another.
void WarpScheduler::follow(Path path) {
  const bool is_alone = paths_.empty();
  while (true) {
    const Instruction& instruction = code_[current = path.at++];
    ++instructions;
    warp.active = guarded(instruction, path.lanes);
    if (instruction.run == nullptr) {
      if (instruction.flow == Flow::kBranch) add({instruction.target, warp.active});
      if (instruction.flow == Flow::kExit) alive_ &= ~warp.active;
      return add({path.at, path.lanes & ~warp.active});
    }
    if (warp.active != 0) instruction.run(instruction, warp);
    const Instruction& next = code_[path.at];
    if (next.flow >= Flow::kPoll || (next.starts_basic_block && !is_alone)) return add(path);
  }
}

}  // namespace simulator
