// This file simulates loads, stores, atomics and conversions of addresses.
#include <algorithm>
#include <cstring>

#include "tests/simulator/machine/block_memory.h"
#include "tests/simulator/ptx/lanewise.h"
#include "tests/simulator/ptx/reductions.h"

namespace simulator {
namespace {

/// Returns each lane's address, which is the operand at index `first` plus the offset that follows it.
Lanes addresses_of(const Instruction& instruction, const Warp& warp, int first) {
  Lanes addresses = warp.operand(instruction, first);
  for (u64& address : addresses) address += warp.operand(instruction, first + 1)[0];
  return addresses;
}

bool is_uniform(const Lanes& values, u32 lanes) {
  const u64 first = values[std::countr_zero(lanes)];
  u64 differences = 0;
  for (u64 lane = 0; lane < kLanes; ++lane)
    differences |= (values[lane] ^ first) & (0 - (u64{lanes} >> lane & 1));
  return differences == 0;
}

template <class T>
u64 read(const u8* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return to_bits(value);
}

template <class T>
void write(u8* place, u64 bits) {
  std::memcpy(place, &bits, sizeof(T));
}

template <class T, Space kSpace>
void load(const Instruction& instruction, Warp& warp) {
  const int count = instruction.operand_count - 2;
  const Lanes addresses = addresses_of(instruction, warp, count);
  // If all lanes load one address, checking two of them finds every fault that checking 32 would. That does
  // not hold for local memory, where each thread has its own.
  const bool broadcast =
      kSpace != Space::kLocal && kSpace != Space::kGeneric && is_uniform(addresses, warp.active);
  const u32 first = warp.active & (0 - warp.active);
  const u32 lanes = broadcast ? first | std::bit_floor(warp.active) : warp.active;
  const Places places =
      warp.memory->locate({kSpace, Access::kRead, count * sizeof(T), warp.index}, addresses, lanes);
  for (int i = 0; i < count; ++i) {
    if (broadcast) {
      Lanes values;
      values.fill(read<T>(places[std::countr_zero(first)] + i * sizeof(T)));
      warp.write(instruction.operands[i], values);
    } else {
      Lanes& values = warp.operand(instruction, i);
      each_lane(lanes, [&](int lane) { values[lane] = read<T>(places[lane] + i * sizeof(T)); });
    }
  }
}

template <class T, Space kSpace>
void store(const Instruction& instruction, Warp& warp) {
  const int count = instruction.operand_count - 2;
  const Places places = warp.memory->locate({kSpace, Access::kWrite, count * sizeof(T), warp.index},
                                            addresses_of(instruction, warp, 0), warp.active);
  for (int i = 0; i < count; ++i) {
    const Lanes& values = warp.operand(instruction, 2 + i);
    each_lane(warp.active, [&](int lane) { write<T>(places[lane] + i * sizeof(T), values[lane]); });
  }
}

/// Runs `atom`, which has a destination for the old value, or `red`, which has none.
template <class T, Space kSpace, bool kReturns>
void atomic(const Instruction& instruction, Warp& warp) {
  const int first = kReturns ? 1 : 0;
  const Places places = warp.memory->locate({kSpace, Access::kAtomic, sizeof(T), warp.index},
                                            addresses_of(instruction, warp, first), warp.active);
  each_lane(warp.active, [&](int lane) {
    const auto term = [&](int index) { return from_bits<T>(warp.operand(instruction, index)[lane]); };
    const u64 old = read<T>(places[lane]);
    write<T>(places[lane], combine(instruction.variant, from_bits<T>(old), term(first + 2),
                                   term(instruction.operand_count - 1)));
    if (kReturns) warp.operand(instruction, 0)[lane] = old;
  });
}

/// Returns `make(space, T{})` for a statement's state space and type. Memory orders, scopes and cache hints
/// are ignored, since only one warp runs at a time.
template <class Allowed, class Make>
Handler for_space_and_type(Decoder& d, Allowed allowed, const Make& make) {
  d.take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  d.take_one_of({"cta", "gpu", "sys"});
  d.take_one_of({"nc", "ca", "cg", "cs"});
  const int count = 1 << d.take_one_of({"v1", "v2", "v4"}).value_or(0);
  return d.for_type(allowed, [&]<class T>(T type) -> Handler {
    if (d.take("global")) return make(std::integral_constant<Space, Space::kGlobal>(), type);
    if (d.take("param")) return make(std::integral_constant<Space, Space::kParameter>(), type);
    if (d.take("local")) return make(std::integral_constant<Space, Space::kLocal>(), type);
    d.program.narrowest_shared_access = std::min(d.program.narrowest_shared_access, count * sizeof(T));
    if (d.take("shared")) return make(std::integral_constant<Space, Space::kShared>(), type);
    return make(std::integral_constant<Space, Space::kGeneric>(), type);
  });
}

/// Floats are loaded and stored as integers of the same size, which keeps all their bits.
template <class T>
using Stored = std::conditional_t<std::is_integral_v<T>, T, std::conditional_t<sizeof(T) == 4, u32, u64>>;

Handler decode_load(Decoder& d) {
  if (d.take("acquire")) d.instruction.flow = Flow::kPoll;
  return for_space_and_type(d, AllTypes(),
                            []<class S, class T>(S, T) -> Handler { return load<Stored<T>, S::value>; });
}

Handler decode_store(Decoder& d) {
  return for_space_and_type(d, AllTypes(),
                            []<class S, class T>(S, T) -> Handler { return store<Stored<T>, S::value>; });
}

/// Floating-point atomics are left unknown on purpose: their sums depend on the order of the threads.
template <bool kReturns>
Handler decode_atomic(Decoder& d) {
  d.instruction.variant = take_reduction(d);
  return for_space_and_type(d, WideIntegers(),
                            []<class S, class T>(S, T) -> Handler { return atomic<T, S::value, kReturns>; });
}

template <u64 kWindow>
Handler shift_window(Decoder& d) {
  if (d.take("to")) return lanewise(d, [](u64 address) { return address - kWindow; });
  return lanewise(d, [](u64 address) { return address + kWindow; });
}

Handler convert_address(Decoder& d) {
  d.require("u64");
  if (d.take("shared")) return shift_window<kSharedWindow>(d);
  if (d.take("local")) return shift_window<kLocalWindow>(d);
  d.require("global");
  return shift_window<0>(d);
}

/// Fences and pauses have no effect while one warp runs at a time.
Handler no_effect(Decoder& d) {
  d.take_one_of({"sc", "acq_rel"});
  d.take_one_of({"cta", "gl", "gpu", "sys", "u32", "wait", "launch_dependents"});
  return [](const Instruction& /*instruction*/, Warp& /*warp*/) {};
}

Handler trap(Decoder& /*decoder*/) {
  return [](const Instruction& /*instruction*/, Warp& /*warp*/) { throw Fault("a trap"); };
}

}  // namespace

Opcodes memory_opcodes() {
  return {{"ld", decode_load},           {"st", decode_store},
          {"atom", decode_atomic<true>}, {"red", decode_atomic<false>},
          {"cvta", convert_address},     {"membar", no_effect},
          {"fence", no_effect},          {"nanosleep", no_effect},
          {"griddepcontrol", no_effect}, {"trap", trap}};
}

}  // namespace simulator
