# Builds a file of any content into a target. `#include "embedded_<name>.h"` then declares, in gpuseg::embedded,
# `std::span<const std::uint8_t> <name>()` and `std::string_view <name>_text()`. The assembler copies the bytes, so a
# large file takes no time to compile.
function(gpuseg_embed target source name)
  cmake_path(ABSOLUTE_PATH source)
  # The generated code holds the file's hash, so that the build and ccache notice when the file changes.
  file(SHA1 ${source} hash)
  set(stem ${PROJECT_BINARY_DIR}/generated/embedded_${name})
  file(CONFIGURE OUTPUT ${stem}.h @ONLY CONTENT [[
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace gpuseg::embedded {
std::span<const std::uint8_t> @name@();
std::string_view @name@_text();
}
]])
  file(CONFIGURE OUTPUT ${stem}.cpp @ONLY CONTENT [[
#include "embedded_@name@.h"

asm(R"(.pushsection .rodata
.balign 64 /* @hash@ */
gpuseg_@name@_begin: .incbin "@source@"
gpuseg_@name@_end:
.popsection)");
extern "C" __attribute__((visibility("hidden"))) const std::uint8_t gpuseg_@name@_begin[], gpuseg_@name@_end[];

namespace gpuseg::embedded {
std::span<const std::uint8_t> @name@() { return {gpuseg_@name@_begin, gpuseg_@name@_end}; }
std::string_view @name@_text() { return {reinterpret_cast<const char*>(@name@().data()), @name@().size()}; }
}
]])
  target_sources(${target} PRIVATE ${stem}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()
