// Makes the library's exceptions, with formatted messages.
#pragma once

#include <fmt/format.h>

#include "gpuseg/errors.h"

namespace gpuseg {

template <class... Arguments>
InputError input_error(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  return InputError(fmt::format(text, std::forward<Arguments>(arguments)...));
}

/// Throws a SettingError unless `value` is from `low` to `high`. NaN is not.
inline void require_range(const std::string& setting, double value, double low, double high) {
  if (!(value >= low && value <= high))
    throw SettingError(setting, fmt::format("expected {:.10g} to {:.10g}, not {:g}", low, high, value));
}

/// Runs `work`, and puts `subject`, such as a file's name, in front of the message of any InputError from it.
template <class Work>
decltype(auto) concerning(const std::string& subject, const Work& work) {
  try {
    return work();
  } catch (const SettingError&) {
    throw;
  } catch (const InputError& error) {
    throw input_error("{}: {}", subject, error.what());
  }
}

}  // namespace gpuseg
