// This file simulates the instructions in which the lanes of a warp, or the threads of a block, work
// together.
#include <algorithm>

#include "tests/simulator/machine/block_memory.h"
#include "tests/simulator/ptx/lanewise.h"
#include "tests/simulator/ptx/reductions.h"

namespace simulator {
namespace {

/// Marks an instruction as one that waits for the lanes of its member mask, which is its last operand.
void make_collective(Decoder& d) {
  d.require("sync");
  d.instruction.flow = Flow::kCollective;
  d.instruction.member_mask = d.instruction.operands.at(d.instruction.operand_count - 1);
}

u32 members_for(int lane, const Instruction& instruction, const Warp& warp) {
  return static_cast<u32>(warp.registers[instruction.member_mask][lane]) & warp.active;
}

enum Shuffle : u8 { kUp, kDown, kButterfly, kIndex };

/// Runs `shfl`. Reading a lane that takes no part is undefined on a GPU, and gives all ones here.
void shuffle(const Instruction& instruction, Warp& warp) {
  const bool has_predicate = instruction.operand_count == 6;
  const int first = has_predicate ? 2 : 1;
  Lanes values{};
  Lanes in_range{};
  each_lane(warp.active, [&](int lane) {
    const auto b = static_cast<int>(warp.operand(instruction, first + 1)[lane] & 31);
    const auto c = static_cast<int>(warp.operand(instruction, first + 2)[lane]);
    const int segment = c >> 8 & 31;
    const int limit = (lane & segment) | (c & 31 & ~segment);
    const int wanted =
        std::array{lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)}[instruction.variant];
    in_range[lane] = to_bits(instruction.variant == kUp ? wanted >= limit : wanted <= limit);
    const int source = in_range[lane] != 0 ? wanted : lane;
    values[lane] = (members_for(lane, instruction, warp) >> source & 1) != 0
                       ? warp.operand(instruction, first)[source]
                       : ~0U;
  });
  warp.write(instruction.operands[0], values);
  if (has_predicate) warp.write(instruction.operands[1], in_range);
}

Handler decode_shuffle(Decoder& d) {
  make_collective(d);
  d.require("b32");
  d.instruction.variant = d.take_one_of({"up", "down", "bfly", "idx"}).value();
  return shuffle;
}

enum Vote : u8 { kBallot, kAll, kAny };

void vote(const Instruction& instruction, Warp& warp) {
  const u32 ayes = lanes_where(warp.operand(instruction, 1));
  Lanes results;
  for (int lane = 0; lane < kLanes; ++lane) {
    const u32 members = members_for(lane, instruction, warp);
    const u32 ballot = ayes & members;
    results[lane] = instruction.variant == kBallot
                        ? ballot
                        : to_bits(instruction.variant == kAll ? ballot == members : ballot != 0);
  }
  warp.write(instruction.operands[0], results);
}

Handler decode_vote(Decoder& d) {
  make_collective(d);
  d.instruction.variant = d.take_one_of({"ballot", "all", "any"}).value();
  d.require(d.instruction.variant == kBallot ? "b32" : "pred");
  return vote;
}

template <class T>
void reduce(const Instruction& instruction, Warp& warp) {
  Lanes results{};
  each_lane(warp.active, [&](int lane) {
    T total = from_bits<T>(warp.operand(instruction, 1)[lane]);
    each_lane(members_for(lane, instruction, warp) & ~(1U << lane), [&](int other) {
      total = combine(instruction.variant, total, from_bits<T>(warp.operand(instruction, 1)[other]));
    });
    results[lane] = to_bits(total);
  });
  warp.write(instruction.operands[0], results);
}

Handler decode_reduce(Decoder& d) {
  make_collective(d);
  d.instruction.variant = take_reduction(d);
  return d.for_type(Types<u32, s32>(), []<class T>(T /*type*/) -> Handler { return reduce<T>; });
}

Handler decode_active_mask(Decoder& d) {
  d.require("b32");
  return [](const Instruction& instruction, Warp& warp) {
    Lanes masks;
    masks.fill(warp.active);
    warp.write(instruction.operands[0], masks);
  };
}

Handler decode_barrier(Decoder& d) {
  if (d.take("warp")) {
    make_collective(d);
    return [](const Instruction& /*instruction*/, Warp& warp) {
      warp.memory->shared.synchronise_warp(warp.index);
    };
  }
  d.require("sync");
  d.instruction.flow = Flow::kBarrier;
  if (d.instruction.operand_count != 1) return nullptr;  // A barrier for part of a block is not simulated.
  return [](const Instruction& /*instruction*/, Warp& /*warp*/) {};
}

/// Widens the bytes of one register into 16 places of 8 rows. Each row comes from four lanes.
template <class Byte, class Row>
void unpack_fragment(const Lanes& lanes, Row* rows, int first) {
  std::array<u32, kLanes> words;
  std::copy(lanes.begin(), lanes.end(), words.begin());
  const auto bytes = std::bit_cast<std::array<std::array<Byte, 16>, 8>>(words);
  for (int row = 0; row < 8; ++row) std::copy(bytes[row].begin(), bytes[row].end(), &rows[row][first]);
}

template <std::size_t kCount>
s32 dot(const std::array<s16, kCount>& a, const std::array<s16, kCount>& b) {
  s32 sum = 0;
#pragma GCC unroll 1  // GCC vectorises this loop, but not its unrolled form.
  for (std::size_t k = 0; k < kCount; ++k) sum += a[k] * b[k];
  return sum;
}

/// Computes D = A·B + C on bytes, with 8 columns. A register of A or B holds four consecutive k. Lane 4g + t
/// holds row g + 8i of A at k = 16j + 4t in register 2j + i, or in register j if A has 8 rows. It holds
/// column g of B at the same k in register j, and row g + 8i and column 2t + j of C and D in register 2i + j.
template <class A, class B, int kRows, int kDepth>
void multiply_matrices(const Instruction& instruction, Warp& warp) {
  constexpr int kHalves = kRows / 8;
  constexpr int kFirstA = 2 * kHalves;
  constexpr int kFirstB = kFirstA + kHalves * kDepth / 16;
  constexpr int kFirstC = kFirstB + kDepth / 16;
  if (warp.active != ~0U) throw Fault("mma needs the whole warp");
  std::array<std::array<s16, kDepth>, kRows> a;
  std::array<std::array<s16, kDepth>, 8> b;
  for (int j = 0; j < kDepth / 16; ++j) {
    for (int i = 0; i < kHalves; ++i)
      unpack_fragment<A>(warp.operand(instruction, kFirstA + j * kHalves + i), &a[8 * i], 16 * j);
    unpack_fragment<B>(warp.operand(instruction, kFirstB + j), b.data(), 16 * j);
  }
  std::array<Lanes, kFirstA> results;
  for (int i = 0; i < kFirstA; ++i) {
    const Lanes& c = warp.operand(instruction, kFirstC + i);
    for (int lane = 0; lane < kLanes; ++lane) {
      const s64 sum = s64{from_bits<s32>(c[lane])} + dot(a[lane / 4 + i / 2 * 8], b[lane % 4 * 2 + i % 2]);
      results[i][lane] = instruction.variant != 0 ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum;
    }
  }
  for (int i = 0; i < kFirstA; ++i) warp.write(instruction.operands[i], results[i]);
}

Handler decode_matrix_product(Decoder& d) {
  for (const char* modifier : {"sync", "aligned", "row", "col", "s32"}) d.require(modifier);
  d.instruction.flow = Flow::kCollective;
  d.instruction.variant = d.take("satfinite") ? 1 : 0;
  const int shape = d.take_one_of({"m8n8k16", "m16n8k16", "m16n8k32"}).value();
  return d.for_type(Types<u8, s8>(), [&]<class A>(A /*type*/) {
    return d.for_type(Types<u8, s8>(), [&]<class B>(B /*type*/) {
      return std::array<Handler, 3>{multiply_matrices<A, B, 8, 16>, multiply_matrices<A, B, 16, 16>,
                                    multiply_matrices<A, B, 16, 32>}[shape];
    });
  });
}

}  // namespace

Opcodes collective_opcodes() {
  return {{"shfl", decode_shuffle},           {"vote", decode_vote},   {"redux", decode_reduce},
          {"activemask", decode_active_mask}, {"bar", decode_barrier}, {"barrier", decode_barrier},
          {"mma", decode_matrix_product}};
}

}  // namespace simulator
