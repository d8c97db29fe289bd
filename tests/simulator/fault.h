// A Fault reports a kernel's mistake, or something in the PTX that the simulator does not know.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace simulator {

class Fault : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit Fault(fmt::format_string<Arguments...> text, Arguments&&... arguments)
      : std::runtime_error(fmt::format(text, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace simulator
