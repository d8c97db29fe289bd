#include "cli/terminal.h"

#include <unistd.h>

#include <chrono>

namespace gpuseg::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct ProgressLine {
  bool on_terminal = isatty(STDERR_FILENO) != 0;
  bool is_drawn = false;
  Clock::time_point next = Clock::now() + std::chrono::seconds(1);
};

ProgressLine& progress_line() {
  static ProgressLine line;
  return line;
}

}  // namespace

void write_result(const std::string& text) {
  clear_progress();
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

FlagNames& flag_names() {
  static FlagNames names;
  return names;
}

void print_message(const std::string& line) {
  clear_progress();
  std::fprintf(stderr, "%s\n", flag_names().in(line).c_str());
}

void print_warnings(const std::vector<std::string>& warnings, const std::string& subject) {
  for (const std::string& warning : warnings)
    print_message(fmt::format("Warning: {}{}{}", subject, subject.empty() ? "" : ": ", warning));
}

void show_progress(const std::string& subject, double done) {
  constexpr int kBarWidth = 24;
  auto& [on_terminal, is_drawn, next] = progress_line();
  if (Clock::now() < next) return;
  next = Clock::now() + std::chrono::milliseconds(on_terminal ? 100 : 2000);
  const std::string bar = fmt::format(
      "\r\033[K[{:<{}}] ", std::string(static_cast<std::size_t>(kBarWidth * done), '#'), kBarWidth);
  std::fputs(
      fmt::format("{}{:3.0f}% {}{}", on_terminal ? bar : "", 100 * done, subject, on_terminal ? "" : "\n")
          .c_str(),
      stderr);
  is_drawn = on_terminal;
}

void clear_progress() {
  if (!progress_line().is_drawn) return;
  std::fputs("\r\033[K", stderr);
  progress_line().is_drawn = false;
  progress_line().next = Clock::now();
}

}  // namespace gpuseg::cli
