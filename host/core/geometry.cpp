#include "host/core/geometry.h"

#include <nifti2_io.h>

#include <algorithm>
#include <numbers>

#include "host/core/error.h"
#include "host/core/text.h"

namespace gpuseg {
namespace {

double mm_per_unit(int code) {
  return code == NIFTI_UNITS_METER ? 1000 : code == NIFTI_UNITS_MICRON ? 0.001 : 1;
}

/// Returns the qform in the file's own unit. Without one, the result only scales by the voxel size.
AffineTransform qform_of(const Geometry& g) {
  const Geometry& q = g.qform_code > 0 ? g : Geometry{};
  const nifti_dmat44 matrix = nifti_quatern_to_dmat44(
      q.quaternion[0], q.quaternion[1], q.quaternion[2], q.qform_offset[0], q.qform_offset[1],
      q.qform_offset[2], g.voxel_size[0], g.voxel_size[1], g.voxel_size[2], q.handedness);
  Affine rows{};
  for (int row = 0; row < 3; ++row) std::copy_n(matrix.m[row], 4, rows[row].begin());
  return to_transform(rows);
}

/// Sets the qform to the rotation and shift that are nearest to the sform.
void derive_qform(Geometry& g) {
  nifti_dmat44 matrix{};
  for (int row = 0; row < 3; ++row) std::copy_n(g.sform[row].begin(), 4, matrix.m[row]);
  nifti_dmat44_to_quatern(matrix, &g.quaternion[0], &g.quaternion[1], &g.quaternion[2], &g.qform_offset[0],
                          &g.qform_offset[1], &g.qform_offset[2], nullptr, nullptr, nullptr, &g.handedness);
  g.qform_code = NIFTI_XFORM_SCANNER_ANAT;
}

/// Returns the length of each axis at right angles to the axes before it, as in the Gram-Schmidt process.
/// The product of the three is a voxel's volume.
Spacing upright_sides(const AffineTransform& transform) {
  const double width = length(transform.axes[0]);
  const double area = length(cross(transform.axes[0], transform.axes[1]));
  return {width, area / width, std::abs(transform.determinant()) / area};
}

/// Scales the axes so that a voxel has these upright sides. An axis whose side is unknown keeps its length.
AffineTransform with_sides(AffineTransform transform, const Spacing& sides) {
  const Spacing own = upright_sides(transform);
  for (int axis = 0; axis < 3; ++axis) {
    const double scale = sides[axis] / own[axis];
    if (std::isnormal(scale)) transform.axes[axis] = transform.axes[axis] * scale;
  }
  return transform;
}

/// Returns the largest factor by which two matching sides differ. It is at least 1.
double ratio(const Spacing& a, const Spacing& b) {
  double largest = 1;
  for (int axis = 0; axis < 3; ++axis) largest = std::max({largest, a[axis] / b[axis], b[axis] / a[axis]});
  return largest;
}

/// Returns the largest angle by which two axes depart from a right angle.
double shear_degrees(const AffineTransform& transform) {
  double cosine = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Double3 a = transform.axes[axis];
    const Double3 b = transform.axes[(axis + 1) % 3];
    cosine = max(cosine, std::abs(dot(a, b)) / (length(a) * length(b)));
  }
  return std::asin(min(cosine, 1.0)) * 180 / std::numbers::pi;
}

/// Chooses between the voxel sizes in pixdim and in the sform. Returns a note if they contradict each other.
std::string reconcile_sizes(Geometry& g) {
  // Two voxel sizes count as equal if their ratio is below this, which allows for a header's rounding.
  constexpr double kRounding = 1.002;
  // An sform to a template may scale the voxels by less than this factor without replacing their size.
  constexpr double kMaxTemplateScale = 2;
  constexpr Spacing kUnset{1, 1, 1};  // Programs write this voxel size when they do not know the true one.
  const Spacing stated = g.voxel_size;
  const AffineTransform sform = to_transform(g.sform);
  const Spacing lengths = to_array(Grid{g.size, sform}.spacing());
  const Spacing sides = upright_sides(sform);
  if (ratio(stated, sides) < kRounding) return "";
  const bool is_template = g.sform_code >= NIFTI_XFORM_TALAIRACH && ratio(stated, sides) < kMaxTemplateScale;
  const bool agree = ratio(stated, lengths) < kRounding || std::ranges::count(stated, 0) > 0;
  if (!is_template) {
    if (!agree && ratio(lengths, kUnset) < kRounding) {
      g.sform = to_rows(with_sides(sform, stated));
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
  if (!std::ranges::all_of(upright_sides(to_transform(sform)), is_sane_length)) {
    sform_code = 0;
    return {Note{"its sform is singular, and is left out"}};
  }
  if (sform_code >= NIFTI_XFORM_TALAIRACH && std::ranges::count(voxel_size, 0) > 0)
    voxel_size = upright_sides(to_transform(sform));
  if (std::string note = reconcile_sizes(*this); !note.empty()) notes.push_back({note, Note::Kind::kSpacing});
  if (qform_code > 0 && qform_of(*this).determinant() * to_transform(sform).determinant() < 0)
    notes.push_back({"its qform and its sform mirror each other, so check which side is left"});
  if (const double degrees = shear_degrees(grid().to_world); degrees > kMaxShearDegrees) {
    notes.push_back({fmt::format(
        "its grid is sheared by {:.0f}°, as by a tilted gantry; the measures allow for that, but "
        "programs built on ITK may not open its NIfTI label map",
        degrees)});
  }
  return notes;
}

Geometry Geometry::from_lps(Int3 size, const Spacing& spacing_mm, const Spacing& origin_mm) {
  return from_lps(size, to_rows(AffineTransform::scaling(to_vector(spacing_mm), to_vector(origin_mm))));
}

Geometry Geometry::within(const Box& box) const {
  Geometry part = *this;
  part.size = box.size();
  part.qform_offset = to_array(qform_of(*this)(to_double(box.low)));
  part.sform = to_rows(Grid{size, to_transform(sform)}.cropped(box).to_world);
  return part;
}

Geometry Geometry::upright(Int3 size, const Spacing& spacing_mm) {
  Geometry geometry;
  geometry.size = size;
  geometry.qform_code = geometry.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  geometry.sform = to_rows({});
  geometry.set_spacing(spacing_mm);
  return geometry;
}

Geometry Geometry::from_lps(Int3 size, const Affine& lps) {
  // The qform is dropped if one of its axes differs from the sform's by this share of a voxel or more.
  constexpr double kMaxShear = 1e-4;
  // Voxel sizes are rounded to this many digits, which drops the errors of arithmetic.
  constexpr int kDigits = 12;
  Geometry g{size, kMillimetres};
  for (int i = 0; i < 4; ++i) {
    const double length = std::hypot(lps[0][i], lps[1][i], lps[2][i]);
    if (i < 3 ? !is_sane_length(length) : !(length < 1e12)) return {size};
    if (i < 3) g.voxel_size[i] = round_to_digits(length, kDigits).value();
    for (int row = 0; row < 3; ++row) g.sform[row][i] = row < 2 ? -lps[row][i] : lps[row][i];
  }
  const AffineTransform sform = to_transform(g.sform);
  if (sform.determinant() == 0) return {size};
  derive_qform(g);
  // A tilted gantry shears the grid. A qform cannot express shear, so it is dropped if it differs from the
  // sform.
  const AffineTransform qform = qform_of(g);
  for (int axis = 0; axis < 3; ++axis) {
    if (!(length(qform.axes[axis] - sform.axes[axis]) < kMaxShear * g.voxel_size[axis])) g.qform_code = 0;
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

Grid Geometry::nifti_grid() const {
  const AffineTransform to_mm = AffineTransform::scaling(all_axes(mm_per_unit(unit_code)));
  return {size, to_mm * (sform_code > 0 ? to_transform(sform) : qform_of(*this))};
}

Grid Geometry::grid() const {
  Geometry shown = *this;
  if (qform_code > 0 && sform_code != NIFTI_XFORM_SCANNER_ANAT) shown.sform_code = 0;
  const AffineTransform to_world = with_sides(shown.nifti_grid().to_world, spacing_mm().value_or(Spacing{}));
  // ITK lays a file that has no orientation along its own axes, which are LPS.
  return {size, is_placed() ? to_world : AffineTransform::scaling({-1, -1, 1}) * to_world};
}

void Geometry::set_spacing(const Spacing& spacing_mm) {
  Double3 scale;
  for (int axis = 0; axis < 3; ++axis)
    scale[axis] = spacing_mm[axis] / (voxel_size[axis] > 0 ? voxel_size[axis] : 1);
  // The same voxel stays at the world's origin.
  const auto rescale = [&](const AffineTransform& old) {
    AffineTransform scaled = old * AffineTransform::scaling(scale);
    scaled.origin = old.determinant() == 0 ? Double3{} : Double3{} - scaled.vector(old.inverse().origin);
    return scaled;
  };
  qform_offset = to_array(rescale(qform_of(*this)).origin);
  sform = to_rows(rescale(to_transform(sform)));
  voxel_size = spacing_mm;
  unit_code = NIFTI_UNITS_MM;
}

AffineTransform voxel_to_voxel(const Geometry& from, const Geometry& to) {
  if (!from.is_placed() || !to.is_placed()) {
    if (from.size == to.size) return {};
    throw input_error("its size differs from the scan's, and one of them has no orientation to place it by");
  }
  // A file's qform and sform may lead to different spaces. If only the qforms' codes match, use the qforms.
  Geometry a = from;
  Geometry b = to;
  if (a.sform_code != b.sform_code && a.qform_code > 0 && a.qform_code == b.qform_code)
    a.sform_code = b.sform_code = 0;
  if (!std::isnormal(b.nifti_grid().voxel_volume())) throw input_error("its transform is singular");
  return voxel_to_voxel(a.nifti_grid(), b.nifti_grid());
}

bool same_grid(const Geometry& a, const Geometry& b) {
  if (!(a.size == b.size)) return false;
  const AffineTransform map = voxel_to_voxel(a, b);
  const AffineTransform identity;
  for (int row = 0; row < 3; ++row) {
    double drift = std::abs(map.origin[row]);
    for (int axis = 0; axis < 3; ++axis)
      drift += std::abs(map.axes[axis][row] - identity.axes[axis][row]) * (a.size[axis] - 1);
    if (!(drift < 0.1)) return false;
  }
  return true;
}

}  // namespace gpuseg
