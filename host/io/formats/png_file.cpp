// libpng reads the header, and decodes any unusual kind of picture. A scanner's plain grey slices are
// inflated by ISA-L, since zlib would take two thirds of the time.
#include "host/io/formats/png_file.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>

#include "host/io/refusals.h"
#include "host/io/scan_reader.h"

namespace gpuseg {
namespace {

constexpr std::size_t kSignatureBytes = 8;

/// Inflates the data of all IDAT chunks into `out`, which they must fill.
void inflate_chunks(std::string_view stored, std::span<u8> out) {
  constexpr std::size_t kFrameBytes =
      12;  // A chunk has a length and a type before its data, and a CRC after it.
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_out = out.data();
  state->avail_out = static_cast<u32>(out.size());
  for (stored.remove_prefix(kSignatureBytes);;) {
    auto* chunk = reinterpret_cast<u8*>(const_cast<char*>(stored.data()));  // ISA-L only reads its input.
    if (stored.size() < kFrameBytes || png_get_uint_32(chunk) > stored.size() - kFrameBytes)
      throw truncated_file();
    const u32 length = png_get_uint_32(chunk);
    const std::string_view type = stored.substr(4, 4);
    if (type == "IEND") break;
    stored.remove_prefix(kFrameBytes + length);
    if (type != "IDAT") continue;
    state->next_in = chunk + 8;
    state->avail_in = length;
    if (crc32_gzip_refl(0, chunk + 4, length + 4) != png_get_uint_32(chunk + 8 + length) ||
        (state->block_state != ISAL_BLOCK_FINISH && isal_inflate(state.get()) != ISAL_DECOMP_OK))
      throw damaged_picture();
  }
  if (state->avail_out > 0) throw damaged_picture();
}

/// Undoes a row's filter, as section 9 of the PNG standard defines it, for pixels of kBytes.
template <int kBytes>
void unfilter(int filter, const u8* coded, const u8* above, u8* row, std::size_t bytes) {
  const auto predicted_by = [&](const auto& predict) {
    std::array<int, kBytes> left{}, corner{};
    for (std::size_t i = 0; i < bytes; i += kBytes) {
      for (int k = 0; k < kBytes; ++k) {
        const int up = above[i + k];
        left[k] = row[i + k] = static_cast<u8>(coded[i + k] + predict(left[k], up, corner[k]));
        corner[k] = up;
      }
    }
  };
  // Paeth's choice of the neighbour that is nearest to left + up − corner comes down to two comparisons.
  const auto paeth = [](int left, int up, int corner) {
    const int limit = 3 * corner - left - up, low = min(left, up), high = max(left, up);
    return choose(all_bits_if(limit <= low), high, choose(all_bits_if(high <= limit), low, corner));
  };
  switch (filter) {
    case PNG_FILTER_VALUE_NONE:
      std::copy_n(coded, bytes, row);
      break;
    case PNG_FILTER_VALUE_SUB:
      predicted_by([](int left, int, int) { return left; });
      break;
    case PNG_FILTER_VALUE_UP:
      std::transform(coded, coded + bytes, above, row, std::plus<u8>());
      break;
    case PNG_FILTER_VALUE_AVG:
      predicted_by([](int left, int up, int) { return (left + up) >> 1; });
      break;
    case PNG_FILTER_VALUE_PAETH:
      predicted_by(paeth);
      break;
    default:
      throw damaged_picture();
  }
}

void read_grey_rows(std::string_view stored, Picture& picture) {
  const std::size_t pitch = std::size_t{1} * picture.size.x * picture.type.bytes;
  const std::size_t bytes = (pitch + 1) * picture.size.y;  // Each row starts with the number of its filter.
  const auto coded = std::make_unique_for_overwrite<u8[]>(bytes);
  inflate_chunks(stored, {coded.get(), bytes});
  picture.samples.resize(pitch * picture.size.y);
  const std::vector<u8> zeros(pitch);
  for (int y = 0; y < picture.size.y; ++y) {
    const u8* from = &coded[y * (pitch + 1)];
    u8* row = &picture.samples[y * pitch];
    (picture.type.bytes == 1 ? unfilter<1> : unfilter<2>)(from[0], from + 1,
                                                          y > 0 ? row - pitch : zeros.data(), row, pitch);
  }
  if (picture.type.bytes == 1) return;
  for (std::size_t i = 0; i < picture.samples.size(); i += 2)
    std::swap(picture.samples[i], picture.samples[i + 1]);
}

/// libpng's simplified interface is not used, since its gamma conversion changes values.
class PngFile {
 public:
  explicit PngFile(std::string_view stored)
      : stored_(stored),
        unread_(stored),
        png_(png_create_read_struct(
            PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char*) { throw damaged_picture(); },
            [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, &unread_, [](png_structp png, u8* to, std::size_t bytes) {
      auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
      if (unread.copy(reinterpret_cast<char*>(to), bytes) < bytes) throw truncated_file();
      unread.remove_prefix(bytes);
    });
  }
  PngFile(const PngFile&) = delete;
  PngFile& operator=(const PngFile&) = delete;
  ~PngFile() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture read() {
    png_read_info(png_, info_);
    Picture picture{
        checked_size(png_get_image_width(png_, info_), png_get_image_height(png_, info_), 1), {}, {}};
    picture.type.bytes = png_get_bit_depth(png_, info_) / 8;
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY && picture.type.bytes > 0 &&
        png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE) {
      read_grey_rows(stored_, picture);
    } else {
      read_any_rows(picture);
    }
    return picture;
  }

 private:
  void read_any_rows(Picture& picture) {
    png_color* palette = nullptr;
    int colours = 0;
    png_get_PLTE(png_, info_, &palette, &colours);
    picture.has_inverted_palette = png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE &&
                                   colours == 256 && is_inverted_ramp([&](int i) { return palette[i].red; });
    png_set_expand(png_);
    png_set_swap(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    picture.type.bytes = png_get_bit_depth(png_, info_) / 8;
    const std::size_t pitch = png_get_rowbytes(png_, info_);
    picture.samples.resize(pitch * picture.size.y);
    std::vector<u8*> rows(picture.size.y);
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &picture.samples[y * pitch];
    png_read_image(png_, rows.data());
    png_read_end(png_, nullptr);
    picture.to_single_channel(png_get_channels(png_, info_));
  }

  std::string_view stored_, unread_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Picture read_png(std::string_view stored) { return PngFile(stored).read(); }

}  // namespace gpuseg
