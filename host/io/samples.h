// The sample types that files hold, and their conversion to the four VoxelTypes that the kernels take.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kernels/image/stored.h"

namespace gpuseg {

struct SampleType {
  enum class Kind { kUnsigned, kSigned, kFloat };
  Kind kind = Kind::kUnsigned;
  int bytes = 1;
  bool swapped = false;  // big-endian, so its bytes must be swapped

  /// From a name such as uint16 or float32.
  static std::optional<SampleType> named(std::string_view name);

  bool operator==(const SampleType&) const = default;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_supported() const;
  /// Signed bytes widen to 16 bits; anything wider than 16 bits becomes a float.
  [[nodiscard]] VoxelType voxel_type() const;
};

/// Converts `count` samples to `type.voxel_type()` and stores them in `out`. `read(to, bytes)` is called once
/// to supply the file's samples.
void read_samples(SampleType type, std::size_t count, void* out,
                  const std::function<void(void*, std::size_t)>& read);

}  // namespace gpuseg
