#include <utility>

#include "host/io/formats/tiff_file.h"
#include "host/io/input_file.h"

#include <tiffio.h>

#include <algorithm>

#include "host/io/refusals.h"
#include "host/io/scan_reader.h"

namespace gpuseg {
namespace {

/// libtiff reads through an InputFile, so that the scan's digest gets the bytes.
std::shared_ptr<TIFF> open_tiff(const char* path) {
  silence_libtiff();
  struct Client {
    InputFile file;
    u64 position = 0;
  };
  const auto read = [](thandle_t handle, void* out, tmsize_t wanted) -> tmsize_t {
    auto& [file, position] = *static_cast<Client*>(handle);
    const u64 bytes = min<u64>(wanted, file.max_bytes() - min(position, file.max_bytes()));
    try {
      file.read_at(std::exchange(position, position + bytes), out, bytes);
    } catch (const InputError&) {
      return -1;
    }
    return static_cast<tmsize_t>(bytes);
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    auto& [file, position] = *static_cast<Client*>(handle);
    return position = offset + (whence == SEEK_CUR ? position : whence == SEEK_END ? file.max_bytes() : 0);
  };
  const std::shared_ptr<Client> client(new Client{InputFile(path, Compression::kNone)});
  TIFF* handle = TIFFClientOpen(
      path, "rm", client.get(), read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; },
      [](thandle_t own) -> toff_t { return static_cast<Client*>(own)->file.max_bytes(); }, nullptr, nullptr);
  if (handle == nullptr) throw damaged_picture();
  return {handle, [client](TIFF* done) { TIFFClose(done); }};
}

}  // namespace

void silence_libtiff() {
  [[maybe_unused]] static const std::array replaced{TIFFSetErrorHandler(nullptr),
                                                    TIFFSetWarningHandler(nullptr)};
}

template <class T>
T TiffFile::field(u32 tag) const {
  T value{};
  TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
  return value;
}

TiffFile TiffFile::reopened() const {
  TiffFile copy = *this;
  copy.tiff_ = open_tiff(TIFFFileName(tiff_.get()));
  return copy;
}

TiffFile::TiffFile(const std::filesystem::path& path)
    : tiff_(open_tiff(path.c_str())), file_bytes_(std::filesystem::file_size(path)) {
  if (const char* text = field<char*>(TIFFTAG_IMAGEDESCRIPTION)) description_ = text;
  pixels_per_unit_ = {field<float>(TIFFTAG_XRESOLUTION), field<float>(TIFFTAG_YRESOLUTION)};
  if (field<u16>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && field<u16>(TIFFTAG_SAMPLESPERPIXEL) == 1 &&
      TIFFIsTiled(tiff_.get()) == 0) {
    raw_offset_ = TIFFGetStrileOffset(tiff_.get(), 0);
  }
  for (bool more = true; more;) {
    if ((field<u32>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0)
      pages_.push_back(TIFFCurrentDirOffset(tiff_.get()));
    checked_size(1, 1, max(pages(), 1));
    more = TIFFLastDirectory(tiff_.get()) == 0;
    if (more && TIFFReadDirectory(tiff_.get()) == 0) {
      // An ImageJ stack over 4 GiB has one directory, whose link to a next directory leads nowhere.
      if (pages() == 1 && raw_offset_ && description_.starts_with("ImageJ=")) break;
      throw damaged_picture();
    }
  }
  if (pages_.empty()) throw input_error("holds only a thumbnail");
}

bool TiffFile::is_swapped() const { return TIFFIsByteSwapped(tiff_.get()) != 0; }

Picture TiffFile::read(int page) {
  if (TIFFSetSubDirectory(tiff_.get(), pages_[page]) == 0) throw damaged_picture();
  const int bits = field<u16>(TIFFTAG_BITSPERSAMPLE);
  const int format = field<u16>(TIFFTAG_SAMPLEFORMAT);
  const int channels = field<u16>(TIFFTAG_SAMPLESPERPIXEL);
  const int photometric = field<u16>(TIFFTAG_PHOTOMETRIC);
  using Kind = SampleType::Kind;
  Picture picture{checked_size(field<u32>(TIFFTAG_IMAGEWIDTH), field<u32>(TIFFTAG_IMAGELENGTH), 1),
                  {format == SAMPLEFORMAT_IEEEFP ? Kind::kFloat
                   : format == SAMPLEFORMAT_INT  ? Kind::kSigned
                                                 : Kind::kUnsigned,
                   bits / 8},
                  {}};
  if (bits % 8 != 0 || !picture.type.is_supported() || format > SAMPLEFORMAT_VOID) {
    throw input_error(
        "has {}-bit pixels of a kind that cannot be read; save it with 8- or 16-bit integers or 32-bit "
        "floats",
        bits);
  }
  if (photometric > PHOTOMETRIC_PALETTE) throw colour_voxels();
  if (channels < 1 || channels > 4 || channels * bits > 64) throw multiple_channels(channels);
  const auto compression = field<u16>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    throw input_error("has a compression that cannot be read; save it with LZW, ZIP or none");
  const u64 bytes = slice_area(picture.size) * channels * picture.type.bytes;
  if (compression == COMPRESSION_NONE && bytes > file_bytes_) throw truncated_file();

  picture.samples.resize(bytes);
  read_blocks(picture, channels);
  picture.to_single_channel(channels);
  // ImageJ's palette is a display lookup table, so the indices are the values.
  if (photometric == PHOTOMETRIC_PALETTE && !description_.starts_with("ImageJ=")) apply_palette(picture);
  return picture;
}

/// Decodes strips or tiles, treating a strip as a tile of the picture's width. Each holds all the channels,
/// or one.
void TiffFile::read_blocks(Picture& picture, int channels) {
  TIFF* tiff = tiff_.get();
  const Int3 size = picture.size;
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const Int3 block =
      tiled ? checked_size(field<u32>(TIFFTAG_TILEWIDTH), field<u32>(TIFFTAG_TILELENGTH), 1)
            : Int3{size.x, static_cast<int>(clamp<u32>(field<u32>(TIFFTAG_ROWSPERSTRIP), 1, size.y)), 1};
  const int planes = field<u16>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? channels : 1;
  // A block stores all of a pixel's channels, or only one if they lie in separate planes.
  const i64 stored = i64{picture.type.bytes} * channels / planes;
  const Int3 blocks = ceil_div(size, block) * Int3{1, 1, planes};
  std::vector<u8> pixels(slice_area(block) * stored);
  for (int index = 0; index < voxel_count(blocks); ++index) {
    const Int3 first = position_of(index, blocks) * block;
    const Int3 used = min(block, size - Int3{first.x, first.y, 0});
    const i64 bytes = block.x * stored * (tiled ? block.y : used.y);
    if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, index, pixels.data(), bytes) != bytes)
      throw damaged_picture();
    for (int y = 0; y < used.y; ++y) {
      const u8* from = &pixels[offset_of({0, y, 0}, block) * stored];
      u8* to = &picture.samples[(offset_of({first.x, first.y + y, 0}, size) * planes + first.z) * stored];
      if (planes == 1) std::copy_n(from, used.x * stored, to);
      for (i64 x = 0; planes > 1 && x < used.x; ++x)
        std::copy_n(from + x * stored, stored, to + x * planes * stored);
    }
  }
}

void TiffFile::apply_palette(Picture& picture) {
  u16* red = nullptr;
  u16* green = nullptr;
  u16* blue = nullptr;
  if (picture.type.bytes != 1 || TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0)
    throw colour_voxels();
  const int shift = *std::max_element(red, red + 256) > 255 ? 8 : 0;  // Some palettes have 8-bit entries.
  picture.has_inverted_palette = is_inverted_ramp([&](int index) { return red[index] >> shift; });
  for (u8& index : picture.samples) {
    if (red[index] != green[index] || red[index] != blue[index]) throw colour_voxels();
    index = static_cast<u8>(red[index] >> shift);
  }
}

}  // namespace gpuseg
