#include "tests/simulator/ptx/program.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <valarray>

#include "tests/simulator/ptx/decoder.h"

namespace simulator {
namespace {

std::size_t round_up(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

/// Gives each variable its place in its state space.
std::map<std::string, u64> lay_out(const ptx::Kernel& kernel, Program& program) {
  constexpr std::size_t kSharedGap = 256;
  std::map<std::string, u64> addresses;
  std::size_t parameter_end = 0;
  std::size_t shared_end = 0;
  // A kernel takes room for a module's shared variable only if it uses that variable.
  std::set<std::string_view> used;
  for (const ptx::Statement& statement : kernel.statements) {
    for (const auto& terms : statement.operands) used.insert(terms.begin(), terms.end());
  }
  for (const auto& [space, name, alignment, bytes] : kernel.variables) {
    if (space == ".param") {
      program.parameters.push_back({addresses[name] = round_up(parameter_end, alignment), bytes});
      parameter_end = addresses[name] + bytes;
    } else if (space == ".local") {
      program.local_bytes = (addresses[name] = round_up(program.local_bytes, alignment)) + bytes;
    } else if (space == ".shared" && bytes > 0 && used.contains(name)) {
      // An array is aligned no better than it is declared to be, so that a hidden assumption fails.
      addresses[name] = round_up(shared_end + kSharedGap, kSharedGap) + alignment;
      program.shared_arrays.push_back({addresses[name], bytes});
      shared_end = addresses[name] + bytes;
    }
  }
  program.dynamic_shared_offset = round_up(shared_end + kSharedGap, kSharedGap);
  for (const ptx::Variable& variable : kernel.variables) {
    if (variable.space == ".shared" && variable.bytes == 0)
      addresses[variable.name] = program.dynamic_shared_offset;
  }
  return addresses;
}

class RegisterTable {
 public:
  RegisterTable(const ptx::Kernel& kernel, Program& program)
      : kernel_(kernel), program_(program), addresses_(lay_out(kernel, program)) {
    for (const char* name : kSpecialRegisters) registers_.emplace(name, registers_.size());
  }

  u32 constant(u64 value) { return entry(program_.constants, value); }

  u32 of(const std::string& term) {
    if (term.starts_with("0f") || term.starts_with("0d"))
      return constant(std::stoull(term.substr(2), nullptr, 16));
    if (term[0] == '-' || std::isdigit(term[0]) != 0) return constant(std::stoull(term, nullptr, 0));
    if (addresses_.contains(term)) return constant(addresses_[term]);
    const bool declared = term == "_" || registers_.contains(term) || kernel_.registers.contains(term) ||
                          kernel_.registers.contains(term.substr(0, term.find_last_not_of("0123456789") + 1));
    if (!declared) throw Fault("unknown name {}", term);
    return entry(registers_, term);
  }

 private:
  template <class Key>
  u32 entry(std::map<Key, u32>& table, const Key& key) {
    const auto [place, is_new] = table.emplace(key, program_.register_count);
    if (is_new) ++program_.register_count;
    return place->second;
  }

  const ptx::Kernel& kernel_;
  Program& program_;
  std::map<std::string, u64> addresses_;
  std::map<std::string, u32> registers_;
};

Instruction decode(const ptx::Statement& statement, const ptx::Kernel& kernel, RegisterTable& registers,
                   Program& program) {
  Instruction instruction;
  if (!statement.guard.empty()) instruction.guard = registers.of(statement.guard);
  instruction.guard_negated = statement.guard_negated;
  if (statement.opcode == "bra" || statement.opcode == "bra.uni") {
    instruction.flow = Flow::kBranch;
    instruction.target = kernel.labels.at(statement.operands.at(0).at(0));
    return instruction;
  }
  if (statement.opcode == "ret" || statement.opcode == "exit") {
    instruction.flow = Flow::kExit;
    return instruction;
  }
  for (const auto& operand : statement.operands) {
    for (const std::string& term : operand)
      instruction.operands.at(instruction.operand_count++) = registers.of(term);
  }
  instruction.member_mask = registers.constant(~0U);
  Decoder(statement, instruction, program).decode();
  return instruction;
}

/// Splits the code into basic blocks, and counts each one's post-dominators by iterating to a fixed point.
void find_depths(std::vector<Instruction>& code) {
  code[0].starts_basic_block = true;
  for (std::size_t i = 0; i + 1 < code.size(); ++i) {
    if (code[i].flow == Flow::kBranch) code[code[i].target].starts_basic_block = true;
    if (code[i].flow == Flow::kBranch || code[i].flow == Flow::kExit) code[i + 1].starts_basic_block = true;
  }
  std::vector<std::size_t> block_of, last_of;
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].starts_basic_block) last_of.emplace_back();
    last_of.back() = i;
    block_of.push_back(last_of.size() - 1);
  }
  using Set = std::valarray<u32>;
  std::vector<Set> dominators(last_of.size(), Set(1, last_of.size()));
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t block = last_of.size(); block-- > 0;) {
      const Instruction& last = code[last_of[block]];
      Set common(last.flow == Flow::kExit ? 0 : 1, last_of.size());
      if (last.flow == Flow::kBranch) common &= dominators[block_of[last.target]];
      if (last.flow != Flow::kExit && (last.flow != Flow::kBranch || last.guard != Instruction::kNoRegister))
        common &= dominators[block + 1];
      common[block] = 1;
      changed = changed || common.sum() != dominators[block].sum();
      dominators[block] = common;
    }
  }
  for (std::size_t i = 0; i < code.size(); ++i)
    code[i].depth = code[i].starts_basic_block ? dominators[block_of[i]].sum() : code[i - 1].depth;
}

}  // namespace

Program::Program(std::string kernel_name, const ptx::Kernel& kernel)
    : name(std::move(kernel_name)), max_threads(kernel.max_threads) {
  RegisterTable registers(kernel, *this);
  for (const ptx::Statement& statement : kernel.statements) {
    std::string& text = texts.emplace_back(statement.opcode);
    for (const auto& operand : statement.operands) text += fmt::format(" {}", fmt::join(operand, ","));
    try {
      instructions.push_back(decode(statement, kernel, registers, *this));
    } catch (const std::exception& error) {
      throw Fault("{} at `{}` in {}", error.what(), text, name);
    }
  }
  instructions.push_back({.flow = Flow::kExit});  // A label may stand after the last statement.
  texts.emplace_back("ret");
  find_depths(instructions);
}

}  // namespace simulator
