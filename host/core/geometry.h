// Where a scan's voxels lie. NIfTI's model is the common one: every reader fills it in, `reconcile` settles
// its contradictions, and all results take their sizes and places from it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gpuseg/scan.h"
#include "host/core/error.h"
#include "kernels/core/grid.h"

namespace gpuseg {

/// From a picometre to a kilometre, in mm.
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

/// The warning about a scan or a label map without one.
inline constexpr const char* kNoVoxelSize =
    "states no voxel size, so nothing is measured in mm; give it with `spacing`";

/// These convert between the public interface's rows and columns and the engine's types.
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
  /// Lengths below are in this unit, as the file has them. It is a NIfTI code; 0, for none, is read as mm.
  int unit_code = 0;
  Spacing voxel_size{};  // 0 where the file gives none

  int qform_code = 0;
  std::array<double, 3> quaternion{};
  std::array<double, 3> qform_offset{};
  double handedness = 1;

  int sform_code = 0;
  Affine sform{};

  /// An upright grid with its first voxel at the origin.
  static Geometry upright(Int3 size, const Spacing& spacing_mm);
  /// From a transform into DICOM's and ITK's world, in mm. One that gives no voxel size leaves the grid
  /// unplaced.
  static Geometry from_lps(Int3 size, const Affine& lps);

  /// The same from axes that lie along the world's.
  static Geometry from_lps(Int3 size, const Spacing& spacing_mm, const Spacing& origin_mm = {});

  /// Makes the voxel size and the transforms agree, and returns what the user should know of that. In a
  /// sheared grid, a voxel's sides become those of an upright box of its volume.
  std::vector<Note> reconcile();

  /// Null unless all three are known.
  [[nodiscard]] std::optional<Spacing> spacing_mm() const;
  /// Null without a voxel size.
  [[nodiscard]] std::optional<double> volume_mm3(double voxels) const {
    const std::optional<Spacing> mm = spacing_mm();
    return mm ? std::optional(voxels * (*mm)[0] * (*mm)[1] * (*mm)[2]) : std::nullopt;
  }
  /// The voxel size in mm, or 1 where it is unknown.
  [[nodiscard]] Float3 voxel_shape() const;
  [[nodiscard]] bool is_placed() const { return qform_code > 0 || sform_code > 0; }
  /// The grid on which ITK, and so 3D Slicer, shows the voxels, in NIfTI's world in mm. Measured points and
  /// meshes lie on it. Without a voxel size, its voxels are 1 mm wide.
  [[nodiscard]] Grid grid() const { return {size, to_transform(voxel_to_world())}; }
  /// The grid by NIfTI's own order of precedence: the sform, or else the qform, or else the voxel size alone.
  /// It tells which way a head is turned, and how two files lie to each other.
  [[nodiscard]] Grid nifti_grid() const { return {size, to_transform(best_affine())}; }
  /// Where meshes and measured points go, in mm: to where ITK, and so 3D Slicer, shows the label map. Its
  /// voxels have the size of `spacing_mm`.
  [[nodiscard]] Affine voxel_to_world() const;
  /// As NIfTI orders them, in mm: the sform, or else the qform, or else the voxel size alone. It tells which
  /// way a head is turned, and how two files lie to each other.
  [[nodiscard]] Affine best_affine() const;
  /// The part of this grid, or of its continuation, that `box` covers.
  [[nodiscard]] Geometry within(const Box& box) const;
  /// Replaces the voxel size, and rescales the transforms about the world's origin to match.
  void set_spacing(const Spacing& spacing_mm);
};

inline Spacing transformed(const Affine& affine, Float3 p) {
  Spacing place{};
  for (int i = 0; i < 3; ++i)
    place[i] = affine[i][0] * p.x + affine[i][1] * p.y + affine[i][2] * p.z + affine[i][3];
  return place;
}

/// Of a voxel in the world, in mm³; it is negative if the transform mirrors. An Error if that is singular.
double signed_voxel_volume(const Geometry& geometry);

/// The transform from the voxel indices of `from` to those of `to`. Grids that are not both placed must be
/// alike.
Affine voxel_to_voxel(const Geometry& from, const Geometry& to);
/// Whether the two grids' voxels coincide to within a tenth of a voxel.
bool same_grid(const Geometry& a, const Geometry& b);

}  // namespace gpuseg
