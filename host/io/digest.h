// A digest identifies content by its XXH3 hash, written as 16 hexadecimal digits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct XXH3_state_s;  // NOLINT(readability-identifier-naming)

namespace gpuseg {

/// Hashes bytes that come in pieces.
class Hash {
 public:
  Hash();

  void add(std::string_view bytes);
  /// Adds so many bytes of a file from `start` on, and returns false if they cannot be read.
  bool add_file(const std::filesystem::path& path, std::uint64_t start, std::uint64_t bytes);
  [[nodiscard]] std::string digest() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

std::string digest_of_text(std::string_view text);
/// Returns one digest of all the files' bytes in order, or an empty string if any cannot be read.
std::string digest_of_files(const std::vector<std::filesystem::path>& files);

}  // namespace gpuseg
