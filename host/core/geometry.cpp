#include "host/core/geometry.h"

#include <nifti2_io.h>

#include <Eigen/Dense>
#include <algorithm>
#include <numbers>

#include "host/core/error.h"
#include "host/core/text.h"

namespace gpuseg {
namespace {

double mm_per_unit(int code) {
  return code == NIFTI_UNITS_METER ? 1000 : code == NIFTI_UNITS_MICRON ? 0.001 : 1;
}

nifti_dmat44 to_matrix(const Affine& affine) {
  nifti_dmat44 matrix{};
  for (int row = 0; row < 3; ++row) std::copy_n(affine[row].begin(), 4, matrix.m[row]);
  matrix.m[3][3] = 1;
  return matrix;
}

Affine to_affine(const nifti_dmat44& matrix) {
  Affine affine{};
  for (int row = 0; row < 3; ++row) std::copy_n(matrix.m[row], 4, affine[row].begin());
  return affine;
}

constexpr Affine kIdentity{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

Eigen::Matrix3d axes_of(const Affine& affine) {
  return Eigen::Matrix3d::NullaryExpr([&](Eigen::Index row, Eigen::Index axis) { return affine[row][axis]; });
}

/// By Gram and Schmidt: the length of each axis across those before it. Their product is a voxel's volume.
Spacing upright_sides(const Affine& affine) {
  const Eigen::Matrix3d axes = axes_of(affine);
  const double width = axes.col(0).norm();
  const double area = axes.col(0).cross(axes.col(1)).norm();
  return {width, area / width, std::abs(axes.determinant()) / area};
}

Spacing axis_lengths(const Affine& affine) {
  const Eigen::Matrix3d axes = axes_of(affine);
  return {axes.col(0).norm(), axes.col(1).norm(), axes.col(2).norm()};
}

/// Scales the axes so that a voxel has these upright sides, where they are known.
Affine with_sides(Affine affine, const Spacing& sides) {
  const Spacing own = upright_sides(affine);
  for (int axis = 0; axis < 3; ++axis) {
    const double scale = sides[axis] / own[axis];
    for (auto& row : affine) row[axis] *= std::isnormal(scale) ? scale : 1;
  }
  return affine;
}

/// The largest ratio of two matching sides, from 1.
double ratio(const Spacing& a, const Spacing& b) {
  double largest = 1;
  for (int axis = 0; axis < 3; ++axis) largest = std::max({largest, a[axis] / b[axis], b[axis] / a[axis]});
  return largest;
}

double shear_degrees(const Affine& affine) {
  const Eigen::Matrix3d axes = axes_of(affine).colwise().normalized();
  const double cosine = (axes.transpose() * axes - Eigen::Matrix3d::Identity()).cwiseAbs().maxCoeff();
  return std::asin(min(cosine, 1.0)) * 180 / std::numbers::pi;
}

/// Settles between pixdim and the sform. Returns a note if they contradict each other.
std::string reconcile_sizes(Geometry& g) {
  constexpr double kRounding = 1.002;      // a ratio that the digits of a header explain
  constexpr double kMaxTemplateScale = 2;  // of a registration
  constexpr Spacing kUnset{1, 1, 1};       // what programs write that know no size
  const Spacing stated = g.voxel_size;
  const Spacing lengths = axis_lengths(g.sform);
  const Spacing sides = upright_sides(g.sform);
  if (ratio(stated, sides) < kRounding) return "";
  const bool is_template = g.sform_code >= NIFTI_XFORM_TALAIRACH && ratio(stated, sides) < kMaxTemplateScale;
  const bool agree = ratio(stated, lengths) < kRounding || std::ranges::count(stated, 0) > 0;
  if (!is_template) {
    if (!agree && ratio(lengths, kUnset) < kRounding) {
      g.sform = with_sides(g.sform, stated);
    } else {
      g.voxel_size = sides;
    }
  }
  if (agree) return "";
  return fmt::format(
      "its header gives two voxel sizes, {:g} in pixdim and {:g} in the sform; the {} is used, so if that is "
      "wrong give `spacing`",
      fmt::join(stated, " x "), fmt::join(lengths, " x "), g.voxel_size == stated ? "first" : "second");
}

}  // namespace

std::vector<Note> Geometry::reconcile() {
  constexpr double kMaxShearDegrees = 1;
  std::vector<Note> notes;
  if (sform_code <= 0) return notes;
  if (!std::ranges::all_of(upright_sides(sform), is_sane_length)) {
    sform_code = 0;
    return {Note{"its sform is singular, and is left out"}};
  }
  if (sform_code >= NIFTI_XFORM_TALAIRACH && std::ranges::count(voxel_size, 0) > 0)
    voxel_size = upright_sides(sform);
  if (std::string note = reconcile_sizes(*this); !note.empty()) notes.push_back({note, Note::Kind::kSpacing});
  Geometry by_qform = *this;
  by_qform.sform_code = 0;
  if (qform_code > 0 && axes_of(by_qform.best_affine()).determinant() * axes_of(sform).determinant() < 0)
    notes.push_back({"its qform and its sform mirror each other, so check which side is left"});
  if (const double degrees = shear_degrees(voxel_to_world()); degrees > kMaxShearDegrees) {
    notes.push_back({fmt::format(
        "its grid is sheared by {:.0f}°, as by a tilted gantry; volumes, places and meshes allow "
        "for that, but lengths, areas and angles do not",
        degrees)});
  }
  return notes;
}

Geometry Geometry::from_lps(Int3 size, const Spacing& spacing_mm, const Spacing& origin_mm) {
  Affine lps{};
  for (int axis = 0; axis < 3; ++axis) lps[axis][axis] = spacing_mm[axis], lps[axis][3] = origin_mm[axis];
  return from_lps(size, lps);
}

Geometry Geometry::within(const Box& box) const {
  Geometry part = *this;
  Geometry by_qform = *this;
  by_qform.sform_code = by_qform.unit_code = 0;
  part.size = box.size();
  part.qform_offset = transformed(by_qform.best_affine(), to_float(box.low));
  const Spacing origin = transformed(sform, to_float(box.low));
  for (int row = 0; row < 3; ++row) part.sform[row][3] = origin[row];
  return part;
}

Geometry Geometry::upright(Int3 size, const Spacing& spacing_mm) {
  Geometry geometry;
  geometry.size = size;
  geometry.qform_code = geometry.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  geometry.sform = kIdentity;
  geometry.set_spacing(spacing_mm);
  return geometry;
}

Geometry Geometry::from_lps(Int3 size, const Affine& lps) {
  constexpr double kMaxShear = 1e-4;  // voxels by which the qform's axes may differ from the sform's
  constexpr int kDigits = 12;         // fewer than the arithmetic's, to drop its errors
  Geometry g{size, kMillimetres};
  for (int i = 0; i < 4; ++i) {
    const double length = std::hypot(lps[0][i], lps[1][i], lps[2][i]);
    if (i < 3 ? !is_sane_length(length) : !(length < 1e12)) return {size};
    if (i < 3) g.voxel_size[i] = round_to_digits(length, kDigits).value();
    for (int row = 0; row < 3; ++row) g.sform[row][i] = row < 2 ? -lps[row][i] : lps[row][i];
  }
  if (nifti_dmat44_inverse(to_matrix(g.sform)).m[3][3] == 0) return {size};
  nifti_dmat44_to_quatern(to_matrix(g.sform), &g.quaternion[0], &g.quaternion[1], &g.quaternion[2],
                          &g.qform_offset[0], &g.qform_offset[1], &g.qform_offset[2], nullptr, nullptr,
                          nullptr, &g.handedness);
  // A tilted gantry shears the grid. A qform cannot express shear, so it is dropped if it differs from the
  // sform.
  g.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  const Affine qform = g.best_affine();
  for (int i = 0; i < 9; ++i) {
    if (!(std::abs(qform[i / 3][i % 3] - g.sform[i / 3][i % 3]) < kMaxShear * g.voxel_size[i % 3]))
      g.qform_code = 0;
  }
  g.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  return g;
}

std::optional<Spacing> Geometry::spacing_mm() const {
  Spacing mm = voxel_size;
  for (double& length : mm) {
    length *= mm_per_unit(unit_code);
    if (!is_sane_length(length)) return std::nullopt;
  }
  return mm;
}

Float3 Geometry::voxel_shape() const {
  const Spacing mm = spacing_mm().value_or(Spacing{1, 1, 1});
  return {static_cast<float>(mm[0]), static_cast<float>(mm[1]), static_cast<float>(mm[2])};
}

Affine Geometry::best_affine() const {
  Affine affine = sform;
  if (sform_code <= 0) {
    const Geometry& q = qform_code > 0 ? *this : Geometry{};
    affine = to_affine(nifti_quatern_to_dmat44(q.quaternion[0], q.quaternion[1], q.quaternion[2],
                                               q.qform_offset[0], q.qform_offset[1], q.qform_offset[2],
                                               voxel_size[0], voxel_size[1], voxel_size[2], q.handedness));
  }
  for (auto& row : affine) {
    for (double& entry : row) entry *= mm_per_unit(unit_code);
  }
  return affine;
}

Affine Geometry::voxel_to_world() const {
  Geometry shown = *this;
  if (qform_code > 0 && sform_code != NIFTI_XFORM_SCANNER_ANAT) shown.sform_code = 0;
  Affine affine = with_sides(shown.best_affine(), spacing_mm().value_or(Spacing{}));
  for (int axis = 0; axis < 2 && !is_placed(); ++axis)
    affine[axis][axis] *= -1;  // along ITK's axes, which are LPS
  return affine;
}

void Geometry::set_spacing(const Spacing& spacing_mm) {
  Spacing scale{};
  for (int axis = 0; axis < 3; ++axis)
    scale[axis] = spacing_mm[axis] / (voxel_size[axis] > 0 ? voxel_size[axis] : 1);
  // Keep the same voxel index at the world's origin, by recomputing the offset from that index.
  const auto rescale = [&](const Affine& old) {
    const nifti_dmat44 inverse = nifti_dmat44_inverse(to_matrix(old));
    Affine scaled{};
    for (int row = 0; row < 3; ++row) {
      for (int axis = 0; axis < 3; ++axis) {
        scaled[row][axis] = old[row][axis] * scale[axis];
        scaled[row][3] -= scaled[row][axis] * inverse.m[axis][3];
      }
    }
    return scaled;
  };
  Geometry by_qform = *this;
  by_qform.sform_code = by_qform.unit_code = 0;
  const Affine qform = rescale(by_qform.best_affine());
  qform_offset = {qform[0][3], qform[1][3], qform[2][3]};
  sform = rescale(sform);
  voxel_size = spacing_mm;
  unit_code = NIFTI_UNITS_MM;
}

double signed_voxel_volume(const Geometry& geometry) {
  const double volume = axes_of(geometry.voxel_to_world()).determinant();
  if (!std::isnormal(volume)) throw input_error("its transform is singular");
  return volume;
}

Affine voxel_to_voxel(const Geometry& from, const Geometry& to) {
  if (!from.is_placed() || !to.is_placed()) {
    if (from.size == to.size) return kIdentity;
    throw input_error("its size differs from the scan's, and one of them has no orientation to place it by");
  }
  // A file's qform and sform may lead to different spaces. If only the qforms' codes match, use the qforms.
  Geometry a = from;
  Geometry b = to;
  if (a.sform_code != b.sform_code && a.qform_code > 0 && a.qform_code == b.qform_code)
    a.sform_code = b.sform_code = 0;
  const nifti_dmat44 inverse = nifti_dmat44_inverse(to_matrix(b.best_affine()));
  if (inverse.m[3][3] == 0) throw input_error("its transform is singular");
  return to_affine(nifti_dmat44_mul(inverse, to_matrix(a.best_affine())));
}

bool same_grid(const Geometry& a, const Geometry& b) {
  if (!(a.size == b.size)) return false;
  const Affine map = voxel_to_voxel(a, b);
  for (int row = 0; row < 3; ++row) {
    double drift = std::abs(map[row][3]);
    for (int axis = 0; axis < 3; ++axis)
      drift += std::abs(map[row][axis] - kIdentity[row][axis]) * (a.size[axis] - 1);
    if (!(drift < 0.1)) return false;
  }
  return true;
}

}  // namespace gpuseg
