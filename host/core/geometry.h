// A scan's geometry as its file states it, in NIfTI's terms. Every reader fills one in, `reconcile` settles
// its contradictions, and the writers copy it to the results. Computations use the Grid that it gives.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gpuseg/scan.h"
#include "host/core/error.h"
#include "kernels/core/grid.h"

namespace gpuseg {

/// Tells whether a length in mm lies between a picometre and a kilometre.
inline bool is_sane_length(double mm) { return mm >= 1e-9 && mm <= 1e6; }

/// Returns a voxel size that a user gave. Throws SettingError unless each side is from a nanometre to a
/// metre.
inline std::optional<Spacing> checked_spacing(const std::optional<Spacing>& spacing_mm) {
  if (spacing_mm && !std::ranges::all_of(*spacing_mm, [](double mm) { return mm >= 1e-6 && mm <= 1e3; })) {
    throw SettingError("spacing", fmt::format("expected positive lengths in mm, with a decimal point, not {}",
                                              fmt::join(*spacing_mm, ", ")));
  }
  return spacing_mm;
}

/// This warning is given for a scan or a label map that has no voxel size.
inline constexpr const char* kNoVoxelSize =
    "states no voxel size, so nothing is measured in mm; give it with `spacing`";

/// These functions convert between the public interface's arrays and the engine's vectors and transforms.
inline Spacing to_array(Double3 v) { return {v.x, v.y, v.z}; }
inline Double3 to_vector(const Spacing& v) { return {v[0], v[1], v[2]}; }
inline AffineTransform to_transform(const Affine& rows) {
  const auto column = [&](int i) { return Double3{rows[0][i], rows[1][i], rows[2][i]}; };
  return {{column(0), column(1), column(2)}, column(3)};
}
inline Affine to_rows(const AffineTransform& transform) {
  const Double3* axes = transform.axes;
  const auto row = [&](int i) { return std::array{axes[0][i], axes[1][i], axes[2][i], transform.origin[i]}; };
  return {row(0), row(1), row(2)};
}

/// A warning about how a scan's files were read.
struct Note {
  /// A note of the kind kSpacing doubts the voxel size, and is dropped when the user gives one.
  enum class Kind { kGeneral, kSpacing };
  std::string text;
  Kind kind = Kind::kGeneral;
};

struct Geometry {
  static constexpr int kMillimetres = 2;

  Int3 size;
  /// The lengths below are in the unit that this NIfTI code names. The code 0 names none, and is read as mm.
  int unit_code = 0;
  Spacing voxel_size{};  // A side that the file does not give is 0.

  int qform_code = 0;
  std::array<double, 3> quaternion{};
  std::array<double, 3> qform_offset{};
  double handedness = 1;

  int sform_code = 0;
  Affine sform{};

  /// Returns an upright geometry whose first voxel is at the origin.
  static Geometry upright(Int3 size, const Spacing& spacing_mm);
  /// Converts a transform into the LPS world of DICOM and ITK, in mm. If the transform gives no voxel size,
  /// the result has no place in the world.
  static Geometry from_lps(Int3 size, const Affine& lps);
  /// Does the same for a grid whose axes lie along those of the LPS world.
  static Geometry from_lps(Int3 size, const Spacing& spacing_mm, const Spacing& origin_mm = {});

  /// Makes the voxel size and the transforms agree, and returns what the user should know of that. In a
  /// sheared grid, a voxel's sides become those of an upright box of its volume.
  std::vector<Note> reconcile();

  /// Returns the voxel size, or nothing unless all three sides are known.
  [[nodiscard]] std::optional<Spacing> spacing_mm() const;
  /// Returns the volume of so many voxels, or nothing if the voxel size is unknown.
  [[nodiscard]] std::optional<double> volume_mm3(double voxels) const {
    const std::optional<Spacing> mm = spacing_mm();
    return mm ? std::optional(voxels * (*mm)[0] * (*mm)[1] * (*mm)[2]) : std::nullopt;
  }
  /// Returns the voxel size in mm, or ones if it is unknown.
  [[nodiscard]] Float3 voxel_shape() const;
  [[nodiscard]] bool is_placed() const { return qform_code > 0 || sform_code > 0; }
  /// Returns the grid on which ITK, and so 3D Slicer, shows the voxels, in NIfTI's world in mm. Measured
  /// points and meshes lie on it. Without a voxel size, its voxels are 1 mm wide.
  [[nodiscard]] Grid grid() const;
  /// Returns the grid by NIfTI's own order of precedence: the sform, or else the qform, or else the voxel
  /// size alone. It tells which way a head is turned, and how two files lie to each other.
  [[nodiscard]] Grid nifti_grid() const;
  /// Returns the geometry of the voxels in a box, which may reach beyond this grid.
  [[nodiscard]] Geometry within(const Box& box) const;
  /// Replaces the voxel size, and rescales the transforms about the world's origin to match.
  void set_spacing(const Spacing& spacing_mm);
};

/// Returns the transform from the voxel indices of one file to those of another. Throws InputError if their
/// sizes differ and one of them has no place in the world.
AffineTransform voxel_to_voxel(const Geometry& from, const Geometry& to);
/// Tells whether two files' voxels coincide to within a tenth of a voxel.
bool same_grid(const Geometry& a, const Geometry& b);

}  // namespace gpuseg
