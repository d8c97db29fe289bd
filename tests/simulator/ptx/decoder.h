// A Decoder chooses the function that carries out a PTX statement, from its opcode and its modifiers.
#pragma once

#include <optional>
#include <type_traits>

#include "tests/simulator/fault.h"
#include "tests/simulator/ptx/program.h"

namespace simulator {

using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

template <class... T>
struct Types {};
using Unsigned = Types<u16, u32, u64>;
using Integers = Types<u16, u32, u64, s16, s32, s64>;
using WideIntegers = Types<u32, u64, s32, s64>;
using Floats = Types<float, double>;
using AllTypes = Types<u8, u16, u32, u64, s8, s16, s32, s64, float, double>;

class Decoder {
 public:
  Decoder(const ptx::Statement& text, Instruction& decoded, Program& owner);

  /// Sets the instruction's function. Throws Fault unless the opcode and all its modifiers are known.
  void decode();

  /// Each of these three functions removes the modifier that it finds, so that unknown ones are left over.
  bool take(std::string_view modifier);
  std::optional<int> take_one_of(std::initializer_list<std::string_view> modifiers);
  void require(std::string_view modifier);

  /// Returns `make(T{})` for the type that the first remaining type modifier names. A bit type such as b32
  /// counts as unsigned.
  template <class... T, class Make>
  Handler for_type(Types<T...> /*allowed*/, const Make& make) {
    Handler handler = nullptr;
    const std::string type = take_type();
    ((handler = type == name_of<T>() ? make(T{}) : handler), ...);
    if (handler == nullptr) throw Fault("unknown type .{}", type);
    return handler;
  }
  [[nodiscard]] bool is_float() const {
    return statement.opcode.ends_with(".f32") || statement.opcode.ends_with(".f64");
  }

  const ptx::Statement& statement;
  Instruction& instruction;
  Program& program;

 private:
  template <class T>
  static std::string name_of() {
    if (std::is_same_v<T, bool>) return "pred";
    return (std::is_floating_point_v<T> ? "f"
            : std::is_signed_v<T>       ? "s"
                                        : "u") +
           std::to_string(8 * sizeof(T));
  }
  std::string take_type();

  std::vector<std::string> modifiers_;
};

/// This table maps each opcode to its decoder, which returns null for a variant that it does not know.
using Opcodes = std::map<std::string_view, Handler (*)(Decoder&)>;
Opcodes arithmetic_opcodes();
Opcodes bit_opcodes();
Opcodes conversion_opcodes();
Opcodes memory_opcodes();
Opcodes collective_opcodes();

}  // namespace simulator
