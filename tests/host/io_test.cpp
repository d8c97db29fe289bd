// Tests reading and writing files. Inputs are built byte by byte or with libtiff, not by gpuseg's own writer.
#include <nifti2_io.h>
#include <tiffio.h>

#include <numeric>

#include "host/device/cpu_executor.h"
#include "host/device/device_scan.h"
#include "host/labels/label_map.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

/// The test volume has 3×2×2 voxels, which hold 0 to 11.
template <class Header = nifti_1_header, class T = i16>
struct Nifti {
  static constexpr int kVersion = sizeof(Header) == sizeof(nifti_1_header) ? 1 : 2;
  Header h{};

  explicit Nifti(int datatype = DT_INT16) {
    h.sizeof_hdr = sizeof h;
    std::copy_n(kVersion == 1 ? "n+1" : "n+2", 4, h.magic);
    std::copy_n(std::begin({3, 3, 2, 2}), 4, h.dim);
    std::fill_n(h.pixdim, 4, 1);
    h.datatype = static_cast<short>(datatype);
    h.vox_offset = sizeof h + 4;
  }
  [[nodiscard]] std::string header(bool swapped = false) const {
    Header stored = h;
    if (swapped) swap_nifti_header(&stored, kVersion);
    return std::string(reinterpret_cast<const char*>(&stored), sizeof h) + std::string(4, '\0');
  }
  [[nodiscard]] static std::string voxels(bool swapped = false) {
    std::string bytes;
    for (int i = 0; i < 12; ++i) {
      const auto value = static_cast<T>(i);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
      if (swapped) std::reverse(bytes.end() - sizeof value, bytes.end());
    }
    return bytes;
  }
  [[nodiscard]] std::string bytes(bool swapped = false) const { return header(swapped) + voxels(swapped); }
};

std::vector<float> counting(int count, float slope = 1, float intercept = 0) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = slope * static_cast<float>(i) + intercept;
  return values;
}

template <class T>
void check_type(int datatype) {
  const Scratch scratch;
  for (const bool swapped : {false, true}) {
    INFO(datatype << (swapped ? " swapped" : ""));
    CHECK(values_in(write_file(scratch / "1.nii", Nifti<nifti_1_header, T>(datatype).bytes(swapped))) ==
          counting(12));
    CHECK(values_in(write_file(scratch / "2.nii", Nifti<nifti_2_header, T>(datatype).bytes(swapped))) ==
          counting(12));
  }
}

std::string gzipped(const Scratch& scratch, const std::string& bytes) {
  const fs::path plain = write_file(scratch / "to-pack", bytes);
  REQUIRE(std::system(("gzip -f '" + plain.string() + "'").c_str()) == 0);
  return read_file(scratch / "to-pack.gz");
}

/// Adds a page to a TIFF file, and makes the file if it is missing.
void add_tiff_page(const fs::path& path, int first_value, int width = 20, bool tiled = false) {
  constexpr int kHeight = 18;
  fs::create_directories(path.parent_path());
  TIFF* tiff = TIFFOpen(path.c_str(), tiled ? "ab" : "al");
  for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, width},
                                   {TIFFTAG_IMAGELENGTH, kHeight},
                                   {TIFFTAG_BITSPERSAMPLE, 16},
                                   {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                                   {TIFFTAG_COMPRESSION, COMPRESSION_LZW}}) {
    TIFFSetField(tiff, tag, value);
  }
  const auto block = [&](Int3 size, int x, int y) {
    return make_grid<u16>(size, [&](Int3 p) { return first_value + (y + p.y) * width + x + p.x; }).values;
  };
  if (tiled) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, 16);
    for (int i = 0; i < 4; ++i)
      TIFFWriteTile(tiff, block({16, 16, 1}, i % 2 * 16, i / 2 * 16).data(), i % 2 * 16, i / 2 * 16, 0, 0);
  } else {
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 7);
    for (int y = 0; y < kHeight; ++y) TIFFWriteScanline(tiff, block({width, 1, 1}, 0, y).data(), y);
  }
  TIFFClose(tiff);
}

void write_tiff(const fs::path& path, int first_value, int width = 20, bool tiled = false) {
  fs::remove(path);
  add_tiff_page(path, first_value, width, tiled);
}

}  // namespace

TEST_CASE("NIfTI-1 and NIfTI-2 are read in every type and byte order") {
  check_type<u8>(DT_UINT8);
  check_type<std::int8_t>(DT_INT8);
  check_type<u16>(DT_UINT16);
  check_type<i16>(DT_INT16);
  check_type<u32>(DT_UINT32);
  check_type<int>(DT_INT32);
  check_type<u64>(DT_UINT64);
  check_type<i64>(DT_INT64);
  check_type<float>(DT_FLOAT32);
  check_type<double>(DT_FLOAT64);
}

TEST_CASE("slope, intercept and units are applied, and a voxel size is never made up") {
  const Scratch scratch;
  Nifti<> file;
  file.h.scl_slope = -2;
  file.h.scl_inter = 5;
  file.h.pixdim[3] = 250;
  file.h.xyzt_units = NIFTI_UNITS_MICRON | NIFTI_UNITS_SEC;
  CHECK(values_in(write_file(scratch / "a.nii", file.bytes())) == counting(12, -2, 5));
  CHECK(open_scan(scratch / "a.nii")->header().geometry.spacing_mm().value() == Spacing{0.001, 0.001, 0.25});
  file.h.scl_slope = NAN;
  file.h.pixdim[2] = 0;
  CHECK(values_in(write_file(scratch / "a.nii", file.bytes())) == counting(12));
  CHECK_FALSE(open_scan(scratch / "a.nii")->header().geometry.spacing_mm());
}

TEST_CASE("pairs and gzip are read whatever they are called") {
  const Scratch scratch;
  Nifti<> pair;
  pair.h.magic[1] = 'i';
  pair.h.vox_offset = 0;
  write_file(scratch / "P.HDR", pair.header());
  CHECK_ERROR(open_scan(scratch / "P.HDR"), "pair");
  write_file(scratch / "P.IMG.GZ", gzipped(scratch, Nifti<>::voxels()));
  CHECK(values_in(scratch / "P.HDR") == counting(12));
  CHECK(values_in(scratch / "P.IMG.GZ") == counting(12));
  CHECK(values_in(write_file(scratch / "plain.nii.gz", Nifti<>().bytes())) == counting(12));
  const std::string two_members =
      gzipped(scratch, Nifti<>().header()) + gzipped(scratch, Nifti<>::voxels()) + std::string(9, '\0');
  const std::unique_ptr<ScanReader> reader = open_scan(write_file(scratch / "packed.nii", two_members));
  CHECK(read_values(*reader, 1, 1) == counting(6, 1, 6));
  CHECK(read_values(*reader, 0, 2) == counting(12));
}

TEST_CASE("bad files are refused with their cause") {
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) {
    return values_in(write_file(scratch / "bad.nii", bytes));
  };
  const auto with = [](const auto& change) {
    Nifti<> file;
    change(file.h);
    return file.bytes();
  };
  CHECK_ERROR(open_scan(scratch / "absent.nii"), "No such file");
  CHECK_ERROR(read(""), "empty");
  CHECK_ERROR(read("<html>Sign in</html>"), "in no format");
  CHECK_ERROR(read(with([](auto& h) { h.dim[0] = h.dim[4] = 4; })), "time series");
  CHECK_ERROR(read(with([](auto& h) { h.dim[2] = -2; })), "damaged");
  CHECK_ERROR(read(with([](auto& h) { h.dim[1] = h.dim[2] = h.dim[3] = 30000; })), "limits");
  CHECK_ERROR(read(gzipped(scratch, with([](auto& h) { h.dim[1] = h.dim[2] = h.dim[3] = 900; }))),
              "cut short");
  CHECK_ERROR(read(with([](auto& h) { h.datatype = DT_RGB24; })), "colour");
  CHECK_ERROR(read(with([](auto& h) { h.datatype = DT_COMPLEX64; })), "type 32");
  CHECK_ERROR(read(with([](auto& h) { h.vox_offset = NAN; })), "damaged");
  for (const std::string& whole : {Nifti<>().bytes(), gzipped(scratch, Nifti<>().bytes())}) {
    for (std::size_t length = 4; length < whole.size(); length += 3)
      CHECK_ERROR(read(whole.substr(0, length)), "cut short");
  }
  std::string wrong_checksum = gzipped(scratch, Nifti<>().bytes());
  wrong_checksum[wrong_checksum.size() - 6] ^= 1;
  CHECK_ERROR(read(wrong_checksum), "damaged");
}

TEST_CASE("what is written reads back, with both transforms, in nifti_clib too") {
  const Scratch scratch;
  for (const int width : {3, 40000}) {
    const Geometry geometry{{width, 2, 2},
                            NIFTI_UNITS_MM,
                            {0.5, 1, 2},
                            1,
                            {0.5, 0.25, 0.125},
                            {10, 20, 30},
                            -1,
                            4,
                            {{{0, 0.25, 0, 4}, {0.5, 0, 0.03125, 5}, {0, 0, 0.125, 6}}}};
    const fs::path path =
        write_volume(scratch / "out.nii.gz", geometry, VoxelType::kF32, counting(4 * width));
    CHECK(values_in(path) == counting(4 * width));
    CHECK(to_rows(open_scan(path)->header().geometry.nifti_grid().to_world) == geometry.sform);
    const std::unique_ptr<nifti_image, void (*)(nifti_image*)> image(nifti_image_read(path.c_str(), 1),
                                                                     nifti_image_free);
    REQUIRE(image);
    CHECK(std::tuple(image->qform_code, image->sform_code, image->quatern_c, image->qfac, image->qoffset_z,
                     image->sto_xyz.m[0][1]) == std::tuple(1, 4, 0.25, -1.0, 30.0, 0.25));
    CHECK(static_cast<const float*>(image->data)[11] == 11);
  }
}

TEST_CASE("a new voxel size rescales both transforms alike") {
  Geometry geometry{all_axes(9),
                    NIFTI_UNITS_MICRON,
                    {1, 1, 2},
                    1,
                    {0, 0, 1},
                    {3, 4, -6},
                    1,
                    1,
                    {{{-1, 0, 0, 3}, {0, -1, 0, 4}, {0, 0, 2, -6}}}};
  geometry.set_spacing({0.5, 0.25, 0.5});
  const Affine expected{{{-0.5, 0, 0, 1.5}, {0, -0.25, 0, 1}, {0, 0, 0.5, -1.5}}};
  CHECK(to_rows(geometry.grid().to_world) == expected);
  geometry.sform_code = 0;
  CHECK(to_rows(geometry.grid().to_world) == expected);
}

TEST_CASE("a mask is placed by its geometry") {
  CpuExecutor threads(1);
  const Geometry scan = Geometry::upright({4, 1, 1}, {1, 1, 1});
  Geometry mask = scan;
  mask.sform[0] = {-1, 0, 0, 2.00001};
  CHECK(resample_labels({1, 2, 3, 4}, mask, scan, threads) == std::vector<u8>{3, 2, 1, 0});
  mask.sform_code = mask.qform_code = 0;
  CHECK(resample_labels({1, 2, 3, 4}, mask, scan, threads) == std::vector<u8>{1, 2, 3, 4});
  mask.size.x = 3;
  CHECK_ERROR(resample_labels({1, 2, 3}, mask, scan, threads), "no orientation");
}

TEST_CASE("a file that is not committed leaves nothing behind") {
  const Scratch scratch;
  OutputFile(scratch / "a.txt").write("x", 1);
  CHECK(fs::is_empty(scratch.path()));
  write_file(scratch / "file", "");
  CHECK_ERROR(write_file(scratch / "file/a.txt", "x"), "cannot make the folder");
}

TEST_CASE("a folder of TIFF slices is read in numeric order, among litter") {
  const Scratch scratch;
  for (int z = 0; z < 4; ++z)
    write_tiff(scratch / ("Zahn 36 (" + std::to_string(z + 8) + ").TIF"), 360 * z, 20, z % 2 == 1);
  for (const char* litter : {"._Zahn 36 (8).TIF", "Thumbs.db", "preview.tif"})
    write_file(scratch / litter, "x");
  CHECK(values_in(scratch.path()) == counting(4 * 360));
  CHECK_FALSE(open_scan(scratch.path())->header().geometry.spacing_mm());

  write_tiff(scratch / "Zahn 36 (12).TIF", 0, 19);
  CHECK_ERROR(values_in(scratch.path()), "Zahn 36 (12).TIF: is 19 x 18");
  write_file(scratch / "Zahn 36 (12).TIF", "II*");
  CHECK_ERROR(values_in(scratch.path()), "Zahn 36 (12).TIF");
  fs::remove(scratch / "Zahn 36 (10).TIF");
  CHECK_ERROR(open_scan(scratch.path()), "missing between Zahn 36 (9).TIF and Zahn 36 (11).TIF");
  write_tiff(scratch / "other1.tif", 0);
  write_tiff(scratch / "other2.tif", 0);
  CHECK_ERROR(open_scan(scratch.path()), "two series");
}

TEST_CASE("threads share the slices of a scan, and the first bad one is named") {
  constexpr int kSlices = 40;
  const Scratch scratch;
  const auto slice = [&](int z) { return scratch / (std::to_string(z) + ".tif"); };
  for (int z = 0; z < kSlices; ++z) write_tiff(slice(z), 360 * z);
  CpuExecutor threads(4);
  const auto loaded = [&] {
    const std::unique_ptr<ScanReader> reader = open_scan(scratch.path());
    REQUIRE(reader->is_concurrent());
    DeviceScan scan(threads, *reader);
    const auto* bytes = static_cast<const u8*>(scan.whole().data);
    return real_values({bytes, bytes + kSlices * reader->header().slice_bytes()}, reader->header().encoding);
  };
  CHECK(loaded() == counting(kSlices * 360));

  for (int z = 19; z < kSlices; ++z) write_file(slice(z), "II*");
  CHECK_ERROR(loaded(), "19.tif");
}

TEST_CASE("a TIFF stack that is read slice by slice is not opened again for each") {
  const Scratch scratch;
  for (int z = 0; z < 3; ++z) add_tiff_page(scratch / "stack.tif", 360 * z);
  const std::unique_ptr<ScanReader> reader = open_scan(scratch / "stack.tif");
  CHECK(read_values(*reader, 0, 1) == counting(360));
  fs::remove(scratch / "stack.tif");
  CHECK(read_values(*reader, 0, 3) == counting(3 * 360));
}

}  // namespace gpuseg::test
