// A Program is a kernel in the form that the interpreter runs, where every operand is a register and every
// opcode is a function.
#pragma once

#include <array>
#include <cstdint>

#include "tests/simulator/ptx/syntax.h"

namespace simulator {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

struct Warp;
struct Instruction;
using Handler = void (*)(const Instruction&, Warp&);

enum class Flow : u8 {
  kNext,
  kBranch,
  kExit,
  kPoll,        // Before an acquiring load, a block gives way to the others of a cooperative launch.
  kBarrier,     // The instruction waits for the whole block.
  kCollective,  // The instruction waits for the lanes of `member_mask`.
};

struct Instruction {
  static constexpr u32 kNoRegister = ~0U;

  Handler run = nullptr;
  u32 guard = kNoRegister;
  bool guard_negated = false;
  Flow flow = Flow::kNext;
  bool starts_basic_block = false;
  u8 operand_count = 0;
  std::array<u32, 14> operands{};  // These are the registers of all the operands, in the order of the text.
  u32 member_mask = 0;
  u8 variant = 0;  // This selects the operation, where one function serves several.
  u32 target = 0;  // A branch goes to the instruction with this index.
  /// The depth is the number of basic blocks that post-dominate this one. A diverged warp runs its deepest
  /// path first, so its lanes meet again at the branch's immediate post-dominator.
  u32 depth = 0;
};

/// The special registers come first in every register file, in this order.
inline constexpr std::array kSpecialRegisters{
    "%tid.x",       "%tid.y",       "%tid.z",       "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
    "%ctaid.y",     "%ctaid.z",     "%nctaid.x",    "%nctaid.y", "%nctaid.z", "%laneid", "%lanemask_lt",
    "%lanemask_le", "%lanemask_ge", "%lanemask_gt", "%envreg1",  "%envreg2"};

struct Extent {
  std::size_t offset = 0, bytes = 0;
};

struct Program {
  /// Decodes a kernel. Throws Fault at an unknown instruction, modifier or name.
  Program(std::string kernel_name, const ptx::Kernel& kernel);

  std::string name;
  std::vector<Instruction> instructions;
  std::vector<std::string> texts;  // Fault messages quote each instruction's text from here.
  u32 register_count = kSpecialRegisters.size();
  std::map<u64, u32> constants;  // This maps each literal or address to the register that holds it.
  unsigned max_threads;
  std::vector<Extent> parameters;
  std::size_t local_bytes = 0;
  /// The shared arrays have gaps between them, so that an index past one array does not land in the next.
  std::vector<Extent> shared_arrays;
  std::size_t dynamic_shared_offset = 0;
  std::size_t narrowest_shared_access = 16;  // The width is in bytes.
};

}  // namespace simulator
