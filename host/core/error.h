// Makes the library's exceptions, with formatted messages.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stop_token>
#include <vector>

#include "gpuseg/errors.h"

namespace gpuseg {

inline constexpr const char* kNotEnoughMemory =
    "there is not enough memory; close other programs or raise the job's limit";

template <class... Arguments>
InputError input_error(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  return InputError(fmt::format(text, std::forward<Arguments>(arguments)...));
}

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled("stopped on request");
}

/// Throws a SettingError if `value` is NaN or outside the range from `low` to `high`.
inline void require_range(const std::string& setting, double value, double low, double high) {
  if (!(value >= low && value <= high))
    throw SettingError(setting, fmt::format("expected {:.10g} to {:.10g}, not {:g}", low, high, value));
}

/// Throws a SettingError unless `value` is one of the choices.
inline void require_one_of(const std::string& setting, std::string_view value,
                           const std::vector<std::string_view>& choices) {
  if (std::ranges::count(choices, value) == 0) {
    throw SettingError(
        setting, fmt::format("expected {} or {}, not '{}'",
                             fmt::join(choices.begin(), choices.end() - 1, ", "), choices.back(), value));
  }
}

/// Throws a SettingError at an empty path, which would stand for the current folder.
inline void require_name(const std::string& setting, const std::string& path) {
  if (path.empty()) throw SettingError(setting, "expected a name, not nothing");
}

/// Runs `work`, and puts `subject`, such as a file's name, in front of the message of any InputError from it.
template <class Work>
decltype(auto) with_error_context(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const SettingError&) {
    throw;
  } catch (const InputError& error) {
    throw input_error("{}: {}", subject, error.what());
  }
}

}  // namespace gpuseg
