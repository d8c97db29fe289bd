#include "host/io/digest.h"

#include <fmt/format.h>

#include <fstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace gpuseg {

std::string digest_of_text(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

std::string digest_of_files(const std::vector<std::filesystem::path>& files) {
  constexpr std::streamsize kBufferBytes = 128 << 10;  // The buffer fits the second-level cache.
  const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (const std::filesystem::path& path : files) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return "";
    std::ifstream file(path, std::ios::binary);
    while (file) XXH3_64bits_update(&state, buffer.get(), file.read(buffer.get(), kBufferBytes).gcount());
    if (!file.eof()) return "";
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

}  // namespace gpuseg
