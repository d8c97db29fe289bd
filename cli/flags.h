// Rewrites the library's messages, which name settings in backticks, so that they name the program's flags.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace gpuseg::cli {

/// Returns the flag that sets a setting: `element_size` gives --element-size.
std::string flag_of(std::string setting);

struct FlagNames {
  std::set<std::string> flags;         // Only settings that have a flag are rewritten. Other backticks stay.
  std::vector<std::string> arguments;  // A message quotes the user's own arguments unchanged.

  /// Returns the message with a flag in place of each setting that stands in backticks as a word of its own.
  [[nodiscard]] std::string in(const std::string& message) const;
};

}  // namespace gpuseg::cli
