#include "tests/simulator/ptx/syntax.h"

#include <algorithm>
#include <cctype>

#include "tests/simulator/fault.h"

namespace simulator::ptx {
namespace {

/// This class splits PTX into words, quoted strings and punctuation marks, and skips comments. An empty token
/// marks the end.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) { next(); }

  [[nodiscard]] std::string_view peek() const { return token_; }
  std::string next() {
    std::string taken(token_);
    skip_blanks();
    token_ = text_.substr(0, token_length());
    text_.remove_prefix(token_.size());
    return taken;
  }
  bool take(std::string_view token) {
    if (token_ != token) return false;
    next();
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) throw Fault("expected '{}' in the PTX, not '{}'", token, token_);
  }
  void skip_past(std::string_view token) {
    while (!token_.empty() && next() != token) {
    }
  }

 private:
  void skip_blanks() {
    while (true) {
      text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
      if (!text_.starts_with("//")) return;
      text_.remove_prefix(std::min(text_.find('\n'), text_.size()));
    }
  }
  [[nodiscard]] std::size_t token_length() const {
    if (text_.starts_with('"')) return text_.find('"', 1) + 1;
    std::size_t length = 0;
    while (length < text_.size()) {
      if (text_.substr(length).starts_with("::")) {
        length += 2;
      } else if (std::isalnum(text_[length]) != 0 || std::string_view("_$%.-").find(text_[length]) < 5) {
        ++length;
      } else {
        break;
      }
    }
    return std::max<std::size_t>(length, 1);
  }

  std::string_view text_, token_;
};

bool is_space(std::string_view token) {
  return token == ".param" || token == ".shared" || token == ".local" || token == ".global" ||
         token == ".const";
}

Variable parse_variable(Tokens& tokens) {
  Variable variable{tokens.next(), {}};
  while (tokens.peek().starts_with('.')) {
    const std::string word = tokens.next();
    if (word == ".align") {
      const std::size_t alignment = std::stoul(tokens.next());
      // An alignment that follows the type belongs to a pointer's target.
      if (variable.bytes == 0) variable.alignment = alignment;
    } else if (std::isdigit(word.back()) != 0) {
      variable.bytes = std::stoul(word.substr(2)) / 8;
      variable.alignment = std::max(variable.alignment, variable.bytes);
    }
  }
  variable.name = tokens.next();
  if (tokens.take("[")) {
    variable.bytes *= tokens.peek() == "]" ? 0 : std::stoul(tokens.next());
    tokens.expect("]");
  }
  return variable;
}

std::vector<std::string> parse_operand(Tokens& tokens) {
  if (tokens.take("[")) {
    std::vector<std::string> address{tokens.next(), tokens.take("+") ? tokens.next() : "0"};
    tokens.expect("]");
    return address;
  }
  const bool is_vector = tokens.take("{");
  std::vector<std::string> terms{tokens.next()};
  while (tokens.take(is_vector ? "," : "|")) terms.push_back(tokens.next());
  if (is_vector) tokens.expect("}");
  return terms;
}

void parse_statement(Tokens& tokens, Kernel& kernel) {
  Statement statement;
  if (tokens.take("@")) {
    statement.guard_negated = tokens.take("!");
    statement.guard = tokens.next();
  }
  statement.opcode = tokens.next();
  if (tokens.take(":")) {
    if (!kernel.labels.emplace(statement.opcode, kernel.statements.size()).second)
      throw Fault("the label {} occurs twice", statement.opcode);
    return;
  }
  while (!tokens.take(";")) {
    if (!statement.operands.empty()) tokens.expect(",");
    statement.operands.push_back(parse_operand(tokens));
  }
  kernel.statements.push_back(std::move(statement));
}

void parse_registers(Tokens& tokens, Kernel& kernel) {
  tokens.next();  // The type is skipped, since every simulated register holds 64 bits.
  do {
    kernel.registers.insert(tokens.next());
    if (tokens.take("<")) tokens.skip_past(">");
  } while (tokens.take(","));
  tokens.expect(";");
}

void parse_body(Tokens& tokens, Kernel& kernel) {
  for (int depth = 1; depth > 0;) {
    if (tokens.take("{")) {
      ++depth;
    } else if (tokens.take("}")) {
      --depth;
    } else if (tokens.take(".reg")) {
      parse_registers(tokens, kernel);
    } else if (tokens.take(".pragma")) {
      tokens.skip_past(";");
    } else if (is_space(tokens.peek())) {
      kernel.variables.push_back(parse_variable(tokens));
      tokens.expect(";");
    } else {
      parse_statement(tokens, kernel);
    }
  }
}

void parse_kernel(Tokens& tokens, Kernel& kernel) {
  tokens.expect("(");
  while (!tokens.take(")")) {
    kernel.variables.push_back(parse_variable(tokens));
    tokens.take(",");
  }
  while (!tokens.take("{") && !tokens.peek().empty()) {
    if (tokens.next() != ".maxntid") continue;
    kernel.max_threads = std::stoul(tokens.next());
    while (tokens.take(",")) kernel.max_threads *= std::stoul(tokens.next());
  }
  parse_body(tokens, kernel);
}

}  // namespace

std::map<std::string, Kernel> parse(std::string_view text) {
  std::map<std::string, Kernel> kernels;
  std::vector<Variable> variables;
  for (Tokens tokens(text); !tokens.peek().empty();) {
    if (is_space(tokens.peek())) {
      variables.push_back(parse_variable(tokens));
      tokens.skip_past(";");
    } else if (tokens.take(".func")) {
      throw Fault("the PTX has a function that was not inlined, and calls are not simulated");
    } else if (tokens.next() == ".entry") {
      Kernel& kernel = kernels[tokens.next()];
      kernel.variables = variables;
      parse_kernel(tokens, kernel);
    }
  }
  return kernels;
}

}  // namespace simulator::ptx
