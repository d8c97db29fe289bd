// Makes files that live only in memory, so that libraries which need a path can read unpacked data.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "kernels/core/portable.h"

namespace gpuseg {

/// This process and its helpers can open the path for as long as the pointer lives.
using OpenFile = std::shared_ptr<const std::filesystem::path>;

inline constexpr u64 kMaxUnpackedBytes = u64{2} << 30;

/// Returns a memory file of `bytes` bytes. `fill(to, count)` supplies the first `filled` of them in pieces,
/// and the rest are 0. Throws InputError beyond kMaxUnpackedBytes.
OpenFile memory_file(u64 bytes, u64 filled, const std::function<void(void*, std::size_t)>& fill);

}  // namespace gpuseg
