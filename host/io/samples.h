// The number types that files hold, and their conversion to the four that the kernels take.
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
  bool swapped = false;  // in the other byte order than this machine's

  /// From a name such as uint16 or float32.
  static std::optional<SampleType> named(std::string_view name);

  bool operator==(const SampleType&) const = default;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_supported() const;
  /// Signed bytes widen to 16 bits; anything wider than 16 bits becomes a float.
  [[nodiscard]] VoxelType voxel_type() const;
};

/// Fills `out` with `count` voxels. `read(to, bytes)` supplies the file's samples.
void read_samples(SampleType type, std::size_t count, void* out,
                  const std::function<void(void*, std::size_t)>& read);

}  // namespace gpuseg
