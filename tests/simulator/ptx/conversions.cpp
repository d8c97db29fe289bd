// This file simulates moves, selections and conversions between types.
#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/simulator/ptx/lanewise.h"

namespace simulator {
namespace {

using AllIntegers = Types<u8, u16, u32, u64, s8, s16, s32, s64>;
using Copyable = Types<bool, u16, u32, u64, s16, s32, s64, float, double>;

/// Unpacks a register into a vector, or packs a vector into a register. The first element takes the lowest
/// bits.
template <class T, bool kPack>
void repack(const Instruction& instruction, Warp& warp) {
  const int parts = instruction.operand_count - 1;
  const int width = 8 * static_cast<int>(sizeof(T)) / parts;
  const u64 mask = (u64{1} << width) - 1;
  Lanes whole = kPack ? Lanes{} : warp.operand(instruction, parts);
  for (int part = 0; part < parts; ++part) {
    Lanes piece = kPack ? warp.operand(instruction, part + 1) : Lanes{};
    for (int lane = 0; lane < kLanes; ++lane) {
      if (kPack) whole[lane] |= (piece[lane] & mask) << part * width;
      piece[lane] = whole[lane] >> part * width & mask;
    }
    if (!kPack) warp.write(instruction.operands[part], piece);
  }
  if (kPack) warp.write(instruction.operands[0], whole);
}

Handler move(Decoder& d) {
  return d.for_type(Copyable(), [&]<class T>(T /*type*/) -> Handler {
    if (d.statement.operands.at(0).size() > 1) return repack<T, false>;
    if (d.statement.operands.at(1).size() > 1) return repack<T, true>;
    return lanewise(d, [](u64 a) { return a; });
  });
}

Handler select(Decoder& d) {
  return d.for_type(Copyable(), [&](auto /*type*/) {
    return lanewise(d, [](u64 a, u64 b, u64 first) { return (first & 1) != 0 ? a : b; });
  });
}

/// Rounds a float to a whole number. `kMode` is 0 for the nearest, 1 for towards zero, 2 for down and 3 for
/// up.
template <int kMode, class Float>
Float round_to_integer(Float a) {
  return kMode == 0   ? std::nearbyint(a)
         : kMode == 1 ? std::trunc(a)
         : kMode == 2 ? std::floor(a)
                      : std::ceil(a);
}

/// Converts a float to an integer, with saturation. NaN gives 0, or only the top bit if either type has 64
/// bits.
template <class To, class Float>
To saturate_float(Float whole) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(whole))
    return sizeof(To) == 8 || sizeof(Float) == 8 ? static_cast<To>(u64{1} << (8 * sizeof(To) - 1)) : 0;
  if (whole >= static_cast<Float>(Limits::max())) return Limits::max();
  return whole <= static_cast<Float>(Limits::min()) ? Limits::min() : static_cast<To>(whole);
}

template <int kMode>
Handler convert_to_whole(Decoder& d) {
  return d.for_type(AllTypes(), [&]<class To>(To /*type*/) {
    return lanewise(d, Floats(), []<class From>(From a) -> To {
      if constexpr (std::is_floating_point_v<To>) {
        return round_to_integer<kMode>(a);
      } else {
        return saturate_float<To>(round_to_integer<kMode>(a));
      }
    });
  });
}

Handler convert_saturating(Decoder& d) {
  if (d.is_float()) {
    return d.for_type(Types<float>(), [&](auto /*type*/) {
      return lanewise(d, Types<float>(), []<class T>(T a) { return a > 0 ? std::min(a, 1.0F) : 0; });
    });
  }
  return d.for_type(AllIntegers(), [&]<class To>(To /*type*/) {
    return lanewise(d, Types<u32, s32>(), []<class From>(From a) {
      using Limits = std::numeric_limits<To>;
      return std::cmp_greater(a, Limits::max()) ? Limits::max()
             : std::cmp_less(a, Limits::min())  ? Limits::min()
                                                : static_cast<To>(a);
    });
  });
}

/// Decodes `cvt.pack`, whose result holds, from the lowest byte up, the second operand saturated to a byte,
/// the first operand saturated to a byte, and the low half of the third operand.
Handler pack_saturating(Decoder& d) {
  for (const char* modifier : {"sat", "u8", "s32", "b32"}) d.require(modifier);
  return lanewise(d, [](s32 a, s32 b, u32 c) {
    return c << 16 | static_cast<u32>(std::clamp(a, 0, 255) << 8 | std::clamp(b, 0, 255));
  });
}

Handler convert(Decoder& d) {
  if (d.take("pack")) return pack_saturating(d);
  if (const auto mode = d.take_one_of({"rni", "rzi", "rmi", "rpi"})) {
    return std::array{convert_to_whole<0>, convert_to_whole<1>, convert_to_whole<2>,
                      convert_to_whole<3>}[*mode](d);
  }
  if (d.take("sat")) return convert_saturating(d);
  if (d.take("rn") || d.statement.opcode == "cvt.f64.f32") {
    return d.for_type(Floats(), [&]<class To>(To /*type*/) {
      return lanewise(d, AllTypes(), []<class From>(From a) { return static_cast<To>(a); });
    });
  }
  return d.for_type(AllIntegers(), [&]<class To>(To /*type*/) {
    return lanewise(d, AllIntegers(), []<class From>(From a) { return static_cast<To>(a); });
  });
}

}  // namespace

Opcodes conversion_opcodes() { return {{"mov", move}, {"selp", select}, {"cvt", convert}}; }

}  // namespace simulator
