// This file simulates the instructions for logic, shifts and bit fields.
#include <algorithm>

#include "tests/simulator/ptx/lanewise.h"

namespace simulator {
namespace {

using Logical = Types<bool, u16, u32, u64>;
using Words = Types<u32, u64>;

template <class T>
constexpr u32 kBits = 8 * sizeof(T);

/// Shifts by the type's width or more shift everything out.
template <class T>
T shifted_left(T a, u32 count) {
  return count < kBits<T> ? static_cast<T>(a << count) : 0;
}
template <class T>
T shifted_right(T a, u32 count) {
  return count < kBits<T> || std::is_signed_v<T> ? a >> std::min(count, kBits<T> - 1) : 0;
}
template <class T>
T low_bits(u32 count) {
  return ~shifted_left<T>(~T{0}, count);
}

Handler bitwise_and(Decoder& d) {
  return lanewise(d, Logical(), []<class T>(T a, T b) -> T { return a & b; });
}
Handler bitwise_or(Decoder& d) {
  return lanewise(d, Logical(), []<class T>(T a, T b) -> T { return a | b; });
}
Handler bitwise_xor(Decoder& d) {
  return lanewise(d, Logical(), []<class T>(T a, T b) -> T { return a ^ b; });
}
Handler bitwise_not(Decoder& d) {
  if (d.take("pred")) return lanewise(d, [](u32 a) { return (a & 1) == 0; });
  return lanewise(d, Unsigned(), []<class T>(T a) -> T { return ~a; });
}
Handler shift_left(Decoder& d) {
  return lanewise(d, Unsigned(), []<class T>(T a, u32 count) { return shifted_left(a, count); });
}
Handler shift_right(Decoder& d) {
  return lanewise(d, Integers(), []<class T>(T a, u32 count) { return shifted_right(a, count); });
}

/// Decodes `lop3`, whose result for the input bits a, b and c is bit 4a + 2b + c of a table.
Handler look_up(Decoder& d) {
  d.require("b32");
  return lanewise(d, [](u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (u32 row = 0; row < 8; ++row) {
      const auto matches = [&](u32 word, u32 bit) { return word ^ ((row >> bit & 1) - 1); };
      result |= matches(a, 2) & matches(b, 1) & matches(c, 0) & (0 - (table >> row & 1));
    }
    return result;
  });
}

template <bool kLeft, bool kClamp>
Handler funnel_shift(Decoder& d) {
  return lanewise(d, [](u32 low, u32 high, u32 amount) {
    const u32 count = kClamp ? std::min(amount, 32U) : amount % 32;
    return static_cast<u32>((u64{high} << 32 | low) >> (kLeft ? 32 - count : count));
  });
}
Handler funnel(Decoder& d) {
  d.require("b32");
  const bool left = d.take_one_of({"r", "l"}).value() == 1;
  if (d.take_one_of({"wrap", "clamp"}).value() == 1)
    return left ? funnel_shift<true, true>(d) : funnel_shift<false, true>(d);
  return left ? funnel_shift<true, false>(d) : funnel_shift<false, false>(d);
}

Handler population_count(Decoder& d) {
  return lanewise(d, Words(), []<class T>(T a) { return std::popcount(a); });
}
Handler leading_zeros(Decoder& d) {
  return lanewise(d, Words(), []<class T>(T a) { return std::countl_zero(a); });
}
Handler highest_bit(Decoder& d) {
  if (d.take("shiftamt"))
    return lanewise(d, Words(), []<class T>(T a) { return a == 0 ? -1 : std::countl_zero(a); });
  return lanewise(d, Words(), []<class T>(T a) { return static_cast<int>(std::bit_width(a)) - 1; });
}
Handler reverse(Decoder& d) {
  return lanewise(d, Words(), []<class T>(T a) {
    T reversed = 0;
    for (u32 bit = 0; bit < kBits<T>; ++bit) reversed = reversed << 1 | (a >> bit & 1);
    return reversed;
  });
}

/// Decodes `bfe`, which extracts a bit field and sign-extends it if the type is signed.
Handler extract_field(Decoder& d) {
  return lanewise(d, WideIntegers(), []<class T>(T a, u8 position, u8 length) -> T {
    const T field = shifted_right(a, position);
    const bool negative = std::is_signed_v<T> && length > 0 && (shifted_right(field, length - 1) & 1) != 0;
    return negative ? field | ~low_bits<T>(length) : field & low_bits<T>(length);
  });
}
Handler insert_field(Decoder& d) {
  return lanewise(d, Words(), []<class T>(T field, T base, u8 position, u8 length) -> T {
    const T mask = shifted_left(low_bits<T>(length), position);
    return (base & ~mask) | (shifted_left(field, position) & mask);
  });
}

/// Decodes `prmt`. Each nibble of the selector picks one of eight bytes, and its top bit asks for that byte's
/// sign instead.
Handler permute(Decoder& d) {
  d.require("b32");
  return lanewise(d, [](u32 low, u32 high, u32 selector) {
    u32 word = 0;
    for (int i = 0; i < 4; ++i, selector >>= 4) {
      const auto byte = static_cast<s8>((u64{high} << 32 | low) >> 8 * (selector & 7));
      word |= u32{static_cast<u8>((selector & 8) != 0 ? byte >> 7 : byte)} << 8 * i;
    }
    return word;
  });
}

}  // namespace

Opcodes bit_opcodes() {
  return {{"and", bitwise_and},   {"or", bitwise_or},     {"xor", bitwise_xor},   {"not", bitwise_not},
          {"shl", shift_left},    {"shr", shift_right},   {"shf", funnel},        {"popc", population_count},
          {"lop3", look_up},      {"clz", leading_zeros}, {"bfind", highest_bit}, {"brev", reverse},
          {"bfe", extract_field}, {"bfi", insert_field},  {"prmt", permute}};
}

}  // namespace simulator
