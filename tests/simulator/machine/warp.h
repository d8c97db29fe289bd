// A Warp holds the registers of 32 threads.
#pragma once

#include <bit>
#include <type_traits>

#include "tests/simulator/ptx/program.h"

namespace simulator {

inline constexpr int kLanes = 32;

/// Lanes holds one register for each thread of a warp. Every type takes 64 bits, and an instruction reads as
/// many of the low bits as it needs.
struct alignas(64) Lanes : std::array<u64, kLanes> {};

template <class T>
T from_bits(u64 bits) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(static_cast<u32>(bits));
  if constexpr (std::is_same_v<T, double>) return std::bit_cast<double>(bits);
  return static_cast<T>(std::is_same_v<T, bool> ? bits & 1 : bits);
}

/// Returns a value as a register's bits, with signed types sign-extended. Every float NaN becomes the same
/// NaN, since a GPU's arithmetic keeps neither its sign nor its payload.
template <class T>
u64 to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return __builtin_isnan(value) ? 0x7FFFFFFF : std::bit_cast<u32>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<u64>(value);
  } else {
    return static_cast<u64>(value);
  }
}

template <class Visit>
void each_lane(u32 lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

inline u32 lanes_where(const Lanes& predicate) {
  u64 lanes = 0;
  for (u64 lane = 0; lane < kLanes; ++lane) lanes |= (predicate[lane] & 1) << lane;
  return static_cast<u32>(lanes);
}

class BlockMemory;

struct Warp {
  Lanes* registers = nullptr;
  BlockMemory* memory = nullptr;
  int index = 0;   // This is the warp's index in its block.
  u32 active = 0;  // These lanes carry out the current instruction.

  [[nodiscard]] Lanes& operand(const Instruction& instruction, std::size_t term) const {
    return registers[instruction.operands[term]];
  }
  /// Sets a register in the active lanes.
  void write(u32 target, const Lanes& values) const {
    Lanes& lanes = registers[target];
    const u64 mask = active;
    if (mask == ~0U) {
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = values[lane];
    } else {
      for (u64 lane = 0; lane < kLanes; ++lane)
        lanes[lane] = (mask >> lane & 1) != 0 ? values[lane] : lanes[lane];
    }
  }
};

}  // namespace simulator
