#include "host/core/geometry.h"

#include <nifti2_io.h>

#include <algorithm>

#include "host/core/error.h"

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

}  // namespace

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
  Geometry g{size, kMillimetres};
  for (int i = 0; i < 4; ++i) {
    const double length = std::hypot(lps[0][i], lps[1][i], lps[2][i]);
    if (i < 3 ? !is_sane_length(length) : !(length < 1e12)) return {size};
    if (i < 3) g.voxel_size[i] = length;
    for (int row = 0; row < 3; ++row) g.sform[row][i] = row < 2 ? -lps[row][i] : lps[row][i];
  }
  if (nifti_dmat44_inverse(to_matrix(g.sform)).m[3][3] == 0) return {size};
  nifti_dmat44_to_quatern(to_matrix(g.sform), &g.quaternion[0], &g.quaternion[1], &g.quaternion[2],
                          &g.qform_offset[0], &g.qform_offset[1], &g.qform_offset[2], nullptr, nullptr,
                          nullptr, &g.handedness);
  // A tilted gantry shears the grid. A qform cannot express shear, so it is dropped if it differs from the
  // sform.
  g.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  const Affine qform = g.voxel_to_world();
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

Affine Geometry::voxel_to_world() const {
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
  const Affine qform = rescale(by_qform.voxel_to_world());
  qform_offset = {qform[0][3], qform[1][3], qform[2][3]};
  sform = rescale(sform);
  voxel_size = spacing_mm;
  unit_code = NIFTI_UNITS_MM;
}

double signed_voxel_volume(const Geometry& geometry) {
  const Affine world = geometry.voxel_to_world();
  nifti_dmat33 linear{};
  for (int row = 0; row < 3; ++row) std::copy_n(world[row].begin(), 3, linear.m[row]);
  const double volume = nifti_dmat33_determ(linear);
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
  const nifti_dmat44 inverse = nifti_dmat44_inverse(to_matrix(b.voxel_to_world()));
  if (inverse.m[3][3] == 0) throw input_error("its transform is singular");
  return to_affine(nifti_dmat44_mul(inverse, to_matrix(a.voxel_to_world())));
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
