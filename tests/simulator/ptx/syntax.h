// This file parses the text of PTX into kernels, each of which is a list of statements.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace simulator::ptx {

struct Variable {
  std::string space;  // The state space is .param, .shared, .local, .global or .const.
  std::string name;
  std::size_t alignment = 1;
  std::size_t bytes = 0;  // Dynamic shared memory has a size of 0.
};

struct Statement {
  std::string guard;  // The guard names a predicate register, or is empty.
  bool guard_negated = false;
  std::string opcode;  // The opcode includes its modifiers, as in ld.global.u32.
  /// Each operand is a list of terms, such as the elements of `{a, b}` or the base and the offset of `[a+4]`.
  std::vector<std::vector<std::string>> operands;
};

struct Kernel {
  // The module's variables come first, then the parameters, and then the kernel's own.
  std::vector<Variable> variables;
  std::set<std::string> registers;  // A range of registers such as %r<9> is entered as %r.
  std::vector<Statement> statements;
  std::map<std::string, std::size_t> labels;
  unsigned max_threads = 1024;
};

/// Returns a module's kernels by their mangled names. Throws Fault if the text cannot be parsed.
std::map<std::string, Kernel> parse(std::string_view text);

}  // namespace simulator::ptx
