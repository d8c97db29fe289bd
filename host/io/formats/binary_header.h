// Reads numbers at fixed places of a binary header.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "host/io/refusals.h"

namespace gpuseg {

/// Returns the number at a byte offset. Throws InputError if `bytes` ends before the number does.
template <class T>
T number_at(std::string_view bytes, std::size_t offset, std::endian order = std::endian::little) {
  std::array<char, sizeof(T)> own{};
  if (offset > bytes.size() || bytes.copy(own.data(), own.size(), offset) < own.size())
    throw truncated_file();
  if (order != std::endian::native) std::ranges::reverse(own);
  return std::bit_cast<T>(own);
}

}  // namespace gpuseg
