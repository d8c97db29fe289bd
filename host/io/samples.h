// Describes the sample types that files hold, and converts them to the kernels' four voxel types.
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
  bool swapped = false;  // The file is big-endian, so each sample's bytes must be swapped.

  /// Returns the sample type with a name such as uint16 or float32, or null if there is none.
  static std::optional<SampleType> named(std::string_view name);

  bool operator==(const SampleType&) const = default;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_supported() const;
  /// Returns the type of the converted voxels. Signed bytes become int16, and samples over 16 bits floats.
  [[nodiscard]] VoxelType voxel_type() const;
};

/// Calls `use(From{}, To{})` with the samples' type and the type that they are converted to. 16-bit samples
/// count as unsigned, since they are only copied.
template <class Use>
void with_conversion(SampleType type, const Use& use) {
  const bool is_signed = type.kind == SampleType::Kind::kSigned;
  if (type.kind == SampleType::Kind::kFloat)
    return type.bytes == 4 ? use(float{}, float{}) : use(double{}, float{});
  if (type.bytes == 1) return is_signed ? use(std::int8_t{}, i16{}) : use(u8{}, u8{});
  if (type.bytes == 2) return use(u16{}, u16{});
  if (type.bytes == 4) return is_signed ? use(std::int32_t{}, float{}) : use(u32{}, float{});
  return is_signed ? use(i64{}, float{}) : use(u64{}, float{});
}

void swap_bytes(SampleType type, std::size_t count, void* samples);

/// Converts `count` samples to `type.voxel_type()` and stores them in `out`. `read(to, bytes)` is called once
/// to supply the file's samples.
void read_samples(SampleType type, std::size_t count, void* out,
                  const std::function<void(void*, std::size_t)>& read);

}  // namespace gpuseg
