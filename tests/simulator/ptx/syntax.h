// The syntax of PTX: text in, kernels as lists of statements out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace simulator::ptx {

struct Variable {
  std::string space;  // .param, .shared, .local, .global or .const
  std::string name;
  std::size_t alignment = 1;
  std::size_t bytes = 0;  // 0 for dynamic shared memory
};

struct Statement {
  std::string guard;  // a predicate register, or empty
  bool guard_negated = false;
  std::string opcode;  // with its modifiers, such as ld.global.u32
  /// Each operand's terms: the elements of `{a, b}` or `a|b`, or the base and the offset of `[a+4]`.
  std::vector<std::vector<std::string>> operands;
};

struct Kernel {
  std::vector<Variable> variables;  // the module's, then the parameters, then its own
  std::set<std::string> registers;  // a range such as %r<9> is entered as %r
  std::vector<Statement> statements;
  std::map<std::string, std::size_t> labels;
  unsigned max_threads = 1024;
};

/// A module's kernels, by their mangled names. Throws Fault.
std::map<std::string, Kernel> parse(std::string_view text);

}  // namespace simulator::ptx
