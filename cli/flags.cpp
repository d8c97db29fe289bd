#include "cli/flags.h"

#include <algorithm>
#include <map>

namespace gpuseg::cli {
namespace {

/// Returns whether the character at `at` is part of a place where the message quotes `text`.
bool is_inside(const std::string& message, std::size_t at, const std::string& text) {
  const std::size_t start = message.rfind(text, at);
  return start != message.npos && at < start + text.size();
}

}  // namespace

std::string flag_of(std::string setting) {
  static const std::map<std::string, std::string> other_names{{"conditions", "with"},
                                                              {"formats", "format"},
                                                              {"masks", "mask"},
                                                              {"participants", "participant-label"}};
  std::ranges::replace(setting, '_', '-');
  return "--" + (other_names.contains(setting) ? other_names.at(setting) : setting);
}

std::string FlagNames::in(const std::string& message) const {
  const auto is_gap = [&](std::size_t at) {
    return at >= message.size() || std::string_view(" \n()").find(message[at]) != message.npos;
  };
  const auto ends_word = [&](std::size_t at) {
    return is_gap(at) || (std::string_view(",;:.").find(message[at]) != message.npos && is_gap(at + 1));
  };
  std::string result;
  std::size_t done = 0;
  for (std::size_t open = message.find('`'); open != message.npos; open = message.find('`', open + 1)) {
    const std::size_t close = message.find('`', open + 1);
    if (close == message.npos || (open > 0 && !is_gap(open - 1)) || !ends_word(close + 1)) continue;
    const std::string flag = flag_of(message.substr(open + 1, close - open - 1));
    const auto is_quoted = [&](const std::string& word) { return is_inside(message, open, word); };
    if (!flags.contains(flag) || std::ranges::any_of(arguments, is_quoted)) continue;
    result += message.substr(done, open - done) + flag;
    done = close + 1;
  }
  return result + message.substr(done);
}

}  // namespace gpuseg::cli
