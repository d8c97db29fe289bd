// nifti_clib supplies the header layouts and byte swapping. Its own reader is not used: it may open another
// file with the same stem, ignores scl_slope, and turns NaN into 0 and a missing voxel size into 1.
#include "host/io/formats/formats.h"

#include <nifti2_io.h>

#include "host/io/file_names.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

SampleType sample_type(int datatype, bool swapped) {
  if (datatype == DT_RGB24 || datatype == DT_RGBA32) throw colour_voxels();
  const std::optional<SampleType> type = SampleType::named(lower_case(nifti_datatype_string(datatype)));
  if (!type)
    throw input_error("holds voxels of NIfTI type {}; save the scan as integers or as 32- or 64-bit floats",
                      datatype);
  return {type->kind, type->bytes, swapped};
}

template <class Header>
Int3 size_of(const Header& h) {
  if (h.dim[0] < 1 || h.dim[0] > 7)
    throw input_error("the header gives {} dimensions, so the file is damaged", i64{h.dim[0]});
  const auto along = [&](int axis) { return axis <= h.dim[0] ? i64{h.dim[axis]} : 1; };
  if (along(4) > 1) throw time_series(along(4));
  for (int axis = 5; axis <= 7; ++axis) {
    if (along(axis) > 1) throw multiple_channels(along(axis));
  }
  return checked_size(along(1), along(2), along(3));
}

template <class Header>
void read_transforms(const Header& h, Geometry& geometry) {
  geometry.unit_code = XYZT_TO_SPACE(h.xyzt_units);
  if (h.qform_code > 0) {
    geometry.qform_code = h.qform_code;
    geometry.quaternion = {h.quatern_b, h.quatern_c, h.quatern_d};
    geometry.qform_offset = {h.qoffset_x, h.qoffset_y, h.qoffset_z};
    geometry.handedness = h.pixdim[0] < 0 ? -1 : 1;
    if (!std::isfinite(h.quatern_b + h.quatern_c + h.quatern_d + h.qoffset_x + h.qoffset_y + h.qoffset_z))
      throw input_error("its qform is not finite, so the header is damaged");
  }
  if (h.sform_code <= 0) return;
  geometry.sform_code = h.sform_code;
  for (int i = 0; i < 4; ++i) {
    geometry.sform[0][i] = h.srow_x[i];
    geometry.sform[1][i] = h.srow_y[i];
    geometry.sform[2][i] = h.srow_z[i];
    const double length = std::hypot(geometry.sform[0][i], geometry.sform[1][i], geometry.sform[2][i]);
    if (!std::isfinite(length)) throw input_error("its sform is not finite, so the header is damaged");
  }
}

template <class Header>
BlockLayout parse_header(std::string_view bytes, int version, bool swapped) {
  Header h{};
  if (bytes.copy(reinterpret_cast<char*>(&h), sizeof h) < sizeof h) throw truncated_file();
  const bool analyze = NIFTI_VERSION(h) == 0;
  if (analyze && version == 2) throw input_error("has a damaged NIfTI-2 header");
  if (swapped) swap_nifti_header(&h, version);

  BlockLayout layout;
  ScanHeader& header = layout.header;
  header.format = analyze ? "Analyze 7.5" : fmt::format("NIfTI-{}", version);
  header.geometry.size = size_of(h);
  for (int axis = 0; axis < 3; ++axis)
    header.geometry.voxel_size[axis] = std::isfinite(h.pixdim[axis + 1]) ? std::abs(h.pixdim[axis + 1]) : 0;
  if (!analyze) read_transforms(h, header.geometry);
  layout.type = sample_type(h.datatype, swapped);
  if (const auto slope = static_cast<float>(h.scl_slope); std::isfinite(slope) && slope != 0) {
    const auto intercept = static_cast<float>(h.scl_inter);
    header.encoding = {{}, slope, std::isfinite(intercept) ? intercept : 0};
  }

  const bool single = !analyze && NIFTI_ONEFILE(h);
  const auto offset = static_cast<double>(h.vox_offset);
  if (!(offset >= 0 && offset < 1e15))
    throw input_error("the header places the voxels outside the file, so it is damaged");
  layout.skip = max<u64>(static_cast<u64>(offset), single ? sizeof h + sizeof(nifti1_extender) : 0);
  layout.compression = Compression::kDetect;
  if (!single) layout.data_files = {".img"};
  return layout;
}

std::unique_ptr<ScanReader> open_nifti(const fs::path& path, const fs::path& partner) {
  const auto required_partner = [&] {
    if (partner.empty())
      throw input_error("is one half of a .hdr and .img pair, and the other is not beside it");
    return partner;
  };
  const bool named_by_image = NameParts(path).extension == ".img";
  InputFile file(named_by_image ? required_partner() : path);
  BlockLayout layout = parse_nifti(file.read_text(sizeof(nifti_2_header)));
  if (layout.data_files.empty()) return open_block(path, std::move(layout));
  file.verify();
  const fs::path image = named_by_image ? path : required_partner();
  layout.data_files = {image.filename()};
  if (lower_case(image.extension()) != ".gz")
    layout.compression = Compression::kNone;  // An image's first voxels may equal gzip's magic bytes.
  return open_block(path, std::move(layout));
}

}  // namespace

BlockLayout parse_nifti(std::string_view bytes) {
  u32 header_bytes = 0;
  bytes.copy(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes);
  const bool swapped = header_bytes > 0xFFFF;
  if (swapped) header_bytes = __builtin_bswap32(header_bytes);
  if (header_bytes == sizeof(nifti_1_header)) return parse_header<nifti_1_header>(bytes, 1, swapped);
  if (header_bytes == sizeof(nifti_2_header)) return parse_header<nifti_2_header>(bytes, 2, swapped);
  throw input_error(
      "is in no format that gpuseg reads, such as NIfTI, DICOM, TIFF or NRRD; for voxels with no header, "
      "give `raw_size` and `raw_type`");
}

fs::path nifti_partner(const fs::path& path) {
  const NameParts name(path);
  if (name.extension != ".hdr" && name.extension != ".img") return {};
  // If both a plain and a gzipped partner file exist, the one that is compressed like `path` is taken.
  const bool gzipped = lower_case(path.extension()) == ".gz";
  const bool to_image = name.extension == ".hdr";
  for (const bool with_gz : {gzipped, !gzipped}) {
    for (const char* extension : {to_image ? ".img" : ".hdr", to_image ? ".IMG" : ".HDR"}) {
      for (const char* gz : {".gz", ".GZ"}) {
        fs::path partner = path.parent_path() / (name.stem + extension + (with_gz ? gz : ""));
        if (fs::is_regular_file(partner)) return partner;
      }
    }
  }
  return {};
}

FoundScan find_nifti(const fs::path& path) {
  const fs::path partner = nifti_partner(path);
  return {partner.empty() ? std::vector{path} : std::vector{path, partner},
          [=] { return open_nifti(path, partner); }};
}

}  // namespace gpuseg
