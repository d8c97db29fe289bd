// These types describe voxels as their file stores them, which is the form in which they are uploaded to a
// GPU.
#pragma once

#include <cstddef>

#include "kernels/core/view.h"

namespace gpuseg {

enum class VoxelType { kU8, kI16, kU16, kF32 };

/// Calls `use` with a zero of the C++ type that `type` names, and returns the result.
template <class Use>
decltype(auto) with_voxel_type(VoxelType type, const Use& use) {
  if (type == VoxelType::kU8) return use(u8{});
  if (type == VoxelType::kI16) return use(i16{});
  if (type == VoxelType::kU16) return use(u16{});
  return use(float{});
}

inline std::size_t bytes_of(VoxelType type) {
  return with_voxel_type(type, [](auto voxel) { return sizeof voxel; });
}

/// An Encoding turns a stored voxel into the value slope·stored + intercept.
struct Encoding {
  VoxelType type = VoxelType::kF32;
  float slope = 1;
  float intercept = 0;

  bool operator==(const Encoding&) const = default;
};

struct StoredView {
  const void* data = nullptr;
  Int3 size;
  Encoding encoding;
  /// Voxels with this value hold no data, because the scan was padded or masked with it. NaN and infinity
  /// never hold data.
  float padding = NAN;
};

}  // namespace gpuseg
