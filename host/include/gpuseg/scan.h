// A scan or a label map is given to the library in one of these forms.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>

namespace gpuseg {

/// A spacing holds a voxel's sides along x, y and z, in mm.
using Spacing = std::array<double, 3>;
/// An affine holds the top three rows of a transform from voxel indices to NIfTI's world, in mm.
using Affine = std::array<std::array<double, 4>, 3>;

/// Says that an array is in a GPU's memory.
struct OnGpu {
  int device = 0;
  /// The call's work follows all that is queued on this cudaStream_t. Null means the legacy default stream.
  void* stream = nullptr;
};

/// An array points to voxels in the caller's memory, which must not change during the call.
struct Array {
  const void* first = nullptr;
  std::string type;  // The type is int8 to int64, uint8 to uint64, float32 or float64.
  std::array<std::int64_t, 3> size{};
  /// A stride is the bytes from a voxel to the next along an axis. By default x runs fastest, with no gaps.
  std::optional<std::array<std::int64_t, 3>> strides = {};
  bool big_endian = false;
  double slope = 1;
  double intercept = 0;
  std::optional<Spacing> spacing_mm = {};
  std::optional<Affine> affine = {};
  /// An array on a GPU must be little-endian, with an address and strides that are multiples of a voxel's
  /// size.
  std::optional<OnGpu> gpu = {};
  /// With a NIfTI file's sform code, `spacing_mm` and `affine` are reconciled as the file's would be. With 0,
  /// `spacing_mm` stands.
  int sform_code = 0;
};

/// A raw layout describes a file with no header, in which x runs fastest.
struct RawLayout {
  std::array<std::int64_t, 3> size{};
  std::string type;  // The voxels' type has one of the names that `Array::type` takes.
  bool big_endian = false;
  std::uint64_t offset = 0;   // The offset counts the bytes before the voxels.
  std::uint64_t trailer = 0;  // The trailer counts the bytes after the voxels.
};

struct RawFile {
  std::filesystem::path path;
  RawLayout layout;
};

/// A scan is a file or a folder of slices in any format that the program reads, an array, or a file with no
/// header. Where a folder or a zip archive holds several series, `PATH#N` names the N-th.
using Scan = std::variant<std::filesystem::path, Array, RawFile>;

}  // namespace gpuseg
