// Voxels in the type that their file stores, which is how they travel to a GPU.
#pragma once

#include <cstddef>

#include "kernels/core/view.h"

namespace gpuseg {

enum class VoxelType { kU8, kI16, kU16, kF32 };

/// Calls `use` with a value of the C++ type.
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

/// How stored voxels become values: slope·stored + intercept.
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
  /// NaN and infinity always stand for no data. So does this value, with which a scan was padded or masked.
  float padding = NAN;
};

}  // namespace gpuseg
