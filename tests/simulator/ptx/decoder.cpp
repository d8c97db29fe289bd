#include "tests/simulator/ptx/decoder.h"

#include <algorithm>
#include <sstream>

namespace simulator {

Decoder::Decoder(const ptx::Statement& text, Instruction& decoded, Program& owner)
    : statement(text), instruction(decoded), program(owner) {
  std::istringstream parts(text.opcode);
  for (std::string part; std::getline(parts, part, '.');) modifiers_.push_back(part);
}

void Decoder::decode() {
  static const Opcodes opcodes = [] {
    Opcodes all;
    for (const auto family :
         {arithmetic_opcodes, bit_opcodes, conversion_opcodes, memory_opcodes, collective_opcodes})
      all.merge(family());
    return all;
  }();
  const auto known = opcodes.find(modifiers_.front());
  modifiers_.erase(modifiers_.begin());
  if (known != opcodes.end()) instruction.run = known->second(*this);
  if (instruction.run == nullptr) throw Fault("unknown instruction");
  if (!modifiers_.empty()) throw Fault("unknown modifier .{}", modifiers_.front());
}

bool Decoder::take(std::string_view modifier) { return std::erase(modifiers_, modifier) > 0; }

std::optional<int> Decoder::take_one_of(std::initializer_list<std::string_view> modifiers) {
  for (int index = 0; const std::string_view modifier : modifiers) {
    if (take(modifier)) return index;
    ++index;
  }
  return std::nullopt;
}

void Decoder::require(std::string_view modifier) {
  if (!take(modifier)) throw Fault("unknown variant without .{}", modifier);
}

std::string Decoder::take_type() {
  const auto found = std::find_if(modifiers_.begin(), modifiers_.end(), [](const std::string& word) {
    return word == "pred" || (word.find_first_of("bsuf") == 0 && std::isdigit(word[1]) != 0);
  });
  if (found == modifiers_.end()) throw Fault("no type");
  std::string type = *found;
  modifiers_.erase(found);
  if (type[0] == 'b') type[0] = 'u';
  return type;
}

}  // namespace simulator
