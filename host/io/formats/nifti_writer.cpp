// Writes gzipped NIfTI-1, or NIfTI-2 if a dimension exceeds 32,767.
#include <nifti2_io.h>

#include <climits>

#include "host/io/gzip_file.h"

namespace gpuseg {
namespace {

/// Returns a NIfTI header, followed by the four zero bytes that say it has no extensions.
template <class Header>
std::vector<u8> header_bytes(const Geometry& g, Encoding encoding, Content content, std::string_view magic) {
  const auto set = []<class Field>(Field& field, auto value) { field = static_cast<Field>(value); };
  constexpr int kDatatypes[] = {DT_UINT8, DT_INT16, DT_UINT16, DT_FLOAT32};
  std::vector<u8> bytes(sizeof(Header) + sizeof(nifti1_extender));
  Header h{};
  h.sizeof_hdr = sizeof h;
  magic.copy(h.magic, sizeof h.magic);
  set(h.vox_offset, bytes.size());
  set(h.datatype, kDatatypes[static_cast<int>(encoding.type)]);
  set(h.bitpix, CHAR_BIT * bytes_of(encoding.type));
  constexpr int kIntents[] = {NIFTI_INTENT_NONE, NIFTI_INTENT_LABEL, NIFTI_INTENT_VECTOR};
  set(h.intent_code, kIntents[static_cast<int>(content)]);
  h.scl_slope = encoding.slope;
  h.scl_inter = encoding.intercept;
  for (int i = 1; i < 8; ++i) {
    set(h.dim[i], i <= 3 ? g.size[i - 1] : 1);
    set(h.pixdim[i], i <= 3 ? g.voxel_size[i - 1] : 1);
  }
  // NIfTI keeps its fourth dimension for time, and its fifth for components.
  set(h.dim[0], content == Content::kVectors ? 5 : 3);
  set(h.dim[5], components_of(content));
  set(h.pixdim[0], g.handedness);
  set(h.xyzt_units, g.unit_code);
  set(h.qform_code, g.qform_code);
  set(h.quatern_b, g.quaternion[0]);
  set(h.quatern_c, g.quaternion[1]);
  set(h.quatern_d, g.quaternion[2]);
  set(h.qoffset_x, g.qform_offset[0]);
  set(h.qoffset_y, g.qform_offset[1]);
  set(h.qoffset_z, g.qform_offset[2]);
  set(h.sform_code, g.sform_code);
  for (int i = 0; i < 4; ++i) {
    set(h.srow_x[i], g.sform[0][i]);
    set(h.srow_y[i], g.sform[1][i]);
    set(h.srow_z[i], g.sform[2][i]);
  }
  memcpy(bytes.data(), &h, sizeof h);
  return bytes;
}

}  // namespace

std::unique_ptr<VolumeWriter> nifti_writer(const std::filesystem::path& path, const Geometry& geometry,
                                           Encoding encoding, Content content, Executor& threads) {
  using std::string_view_literals::operator""sv;
  const bool fits = max(geometry.size.x, max(geometry.size.y, geometry.size.z)) <= SHRT_MAX;
  const std::vector<u8> header =
      fits ? header_bytes<nifti_1_header>(geometry, encoding, content, "n+1")
           : header_bytes<nifti_2_header>(geometry, encoding, content, "n+2\0\r\n\032\n"sv);
  auto file = std::make_unique<GzipFile>(path, threads);
  file->write(header.data(), header.size());
  return file;
}

}  // namespace gpuseg
