#include "host/io/formats/picture.h"

#include <stb/stb_image.h>
#include <turbojpeg.h>

#include "host/io/formats/binary_header.h"
#include "host/io/formats/png_file.h"
#include "host/io/formats/tiff_file.h"
#include "host/io/input_file.h"
#include "host/io/scan_reader.h"

namespace gpuseg {
namespace {

Picture read_bmp(const std::string& stored) {
  const auto* bytes = reinterpret_cast<const u8*>(stored.data());
  const auto length = static_cast<int>(stored.size());
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(bytes, length, &width, &height, &channels) == 0)
    throw input_error("is damaged, or a compressed BMP file; save it uncompressed");
  Picture picture{checked_size(width, std::abs(i64{height}), 1), {}, {}};
  // stb_image would read zeros past the end of a file, so the file's length is checked against its rows.
  constexpr u64 kFileHeaderBytes = 14;
  const u64 info_bytes = number_at<u32>(stored, kFileHeaderBytes);
  const bool is_oldest = info_bytes == 12;  // The oldest header has shorter sizes and palette entries.
  const int bits = number_at<u16>(stored, is_oldest ? 24 : 28);
  const i64 row_bits = i64{width} * bits;
  if (number_at<u32>(stored, 10) + (row_bits + 31) / 32 * 4 * (picture.size.y - 1) + row_bits / 8 > length)
    throw truncated_file();
  const std::unique_ptr<u8, void (*)(void*)> pixels(
      stbi_load_from_memory(bytes, length, &width, &height, &channels, 3), stbi_image_free);
  if (!pixels) throw damaged_picture();
  picture.samples.assign(pixels.get(), pixels.get() + 3 * slice_area(picture.size));
  picture.to_single_channel(3);
  picture.has_inverted_palette = bits == 8 && is_inverted_ramp([&](u64 i) {
                                   const u64 entry = kFileHeaderBytes + info_bytes + (is_oldest ? 3 : 4) * i;
                                   return entry < stored.size() ? bytes[entry] : -1;
                                 });
  return picture;
}

Picture read_jpeg(const std::string& stored) {
  const auto* bytes = reinterpret_cast<const u8*>(stored.data());
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  if (tjDecompressHeader3(decoder.get(), bytes, stored.size(), &width, &height, &subsampling, &colours) != 0)
    throw damaged_picture();
  Picture picture{checked_size(width, height, 1), {}, {}};
  const TJPF format = colours == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB;
  picture.samples.resize(slice_area(picture.size) * tjPixelSize[format]);
  if (tjDecompress2(decoder.get(), bytes, stored.size(), picture.samples.data(), width, 0, height, format,
                    TJFLAG_ACCURATEDCT | TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS) != 0)
    throw damaged_picture();
  picture.to_single_channel(tjPixelSize[format]);
  return picture;
}

}  // namespace

void Picture::to_single_channel(int channels) {
  if (channels == 1) return;
  const i64 bytes = type.bytes;
  for (i64 pixel = 0; pixel < slice_area(size); ++pixel) {
    const u8* from = &samples[pixel * channels * bytes];
    for (i64 i = 0; i < bytes; ++i) {
      if (channels >= 3 && (from[i] != from[bytes + i] || from[i] != from[2 * bytes + i]))
        throw colour_voxels();
      samples[pixel * bytes + i] = from[i];
    }
  }
  samples.resize(slice_area(size) * bytes);
}

void Picture::store(const Picture& first, void* out) const {
  if (size != first.size)
    throw input_error("is {} x {} pixels, but the first slice is {} x {}", size.x, size.y, first.size.x,
                      first.size.y);
  if (type != first.type) throw input_error("has another pixel type than the first slice");
  read_samples(type, slice_area(size), out,
               [&](void* to, std::size_t bytes) { memcpy(to, samples.data(), bytes); });
}

Picture read_picture(const std::filesystem::path& path) {
  constexpr std::size_t kMaxBytes = 512 << 20;
  InputFile file(path, Compression::kNone);
  const std::string magic = file.read_text(2);
  file.seek(0);
  if (magic == "BM") return read_bmp(file.read_text(kMaxBytes));
  if (magic == "\x89P") return read_png(file.read_text(kMaxBytes));
  if (magic == "\xFF\xD8") return read_jpeg(file.read_text(kMaxBytes));
  TiffFile tiff(path);
  if (tiff.pages() > 1)
    throw input_error("is a stack of its own; name the stacks themselves, not their folder");
  return tiff.read(0);
}

}  // namespace gpuseg
