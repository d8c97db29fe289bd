// A WarpScheduler runs the control flow of one warp, whose lanes part at branches, meet again and wait for
// each other.
#pragma once

#include <optional>

#include "tests/simulator/machine/warp.h"

namespace simulator {

class WarpScheduler {
 public:
  WarpScheduler(const Program& program, Warp state) : warp(state), code_(program.instructions.data()) {}

  void start(u32 lanes);
  /// Runs until every lane has ended or waits at a barrier, which must match `barrier` or is stored there if
  /// that is empty. Returns false if the warp stopped earlier, to poll memory that another block may write.
  bool run(std::optional<u32>& barrier);
  void pass_barrier();

  Warp warp;
  u32 current = 0;  // Fault messages name the instruction with this index.
  std::int64_t instructions = 0;

 private:
  /// A Path is a set of lanes that are at the same instruction.
  struct Path {
    u32 at;
    u32 lanes;
  };

  void add(Path path);
  [[nodiscard]] bool can_run(Path path) const;
  [[nodiscard]] u32 guarded(const Instruction& instruction, u32 lanes) const;
  void follow(Path path);

  const Instruction* code_;
  std::vector<Path> paths_;
  u32 alive_ = 0;
  std::int64_t started_at_ = 0;
  bool gave_way_ = false;  // The warp has already given way before its next poll.
};

}  // namespace simulator
