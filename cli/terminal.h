// The program prints results on standard output, and progress and messages on standard error.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "cli/flags.h"

namespace gpuseg::cli {

/// Writes text to standard output. A failed write does not stop the work, and `main` reports it at the end.
void write_result(const std::string& text);

template <class... Arguments>
void print_result(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  write_result(fmt::format(text, std::forward<Arguments>(arguments)...));
}

/// Returns the names by which messages are rewritten. `main` fills them in before any command runs.
FlagNames& flag_names();
/// Prints a line on standard error, with flags in place of the settings that it names.
void print_message(const std::string& line);
/// Prints each warning with `subject`, such as a file's name, in front unless that is empty.
void print_warnings(const std::vector<std::string>& warnings, const std::string& subject = "");

/// Shows progress as one redrawn line on a terminal, or as a line every two seconds in a log. Work that ends
/// within a second shows nothing. Any other output clears the line first.
void show_progress(const std::string& subject, double done);
void clear_progress();

}  // namespace gpuseg::cli
