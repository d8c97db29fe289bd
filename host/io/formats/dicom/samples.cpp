// Turns the stored samples of a DICOM frame into voxels.
#include "host/io/formats/dicom/series.h"
#include "host/io/formats/picture.h"
#include "host/io/refusals.h"

namespace gpuseg::dicom {
namespace {

/// Inverts MONOCHROME1 within its stored bits, and clears or sign-extends the others, which may hold
/// overlays.
template <class T>
void keep_stored_bits(T* samples, i64 count, const StoredPixels& pixels) {
  const int unused = 8 * static_cast<int>(sizeof(T)) - pixels.stored_bits;
  const T flip = pixels.is_inverted ? static_cast<T>(~T{0}) : T{0};
  if (unused == 0 && flip == 0) return;
  for (i64 i = 0; i < count; ++i)
    samples[i] = static_cast<T>(static_cast<T>((samples[i] ^ flip) << unused) >> unused);
}

/// Reads a frame's grey values, in this machine's byte order and with one sample a pixel.
void read_greys(const FrameHeader& frame, void* out, const std::function<void(void*, std::size_t)>& read) {
  const StoredPixels& pixels = frame.pixels;
  const i64 count = slice_area(frame.size);
  const std::size_t bytes = count * pixels.type.bytes;
  if (pixels.samples == 1) {
    read(out, bytes);
  } else {
    Picture picture{frame.size, pixels.type, std::vector<u8>(frame.bytes())};
    u8* planes = picture.samples.data();
    read(planes, frame.bytes());
    if (!pixels.is_planar) picture.to_single_channel(pixels.samples);
    if (pixels.is_planar && memcmp(planes, planes + bytes, 2 * bytes) != 0) throw colour_voxels();
    memcpy(out, planes, bytes);
  }
  if (pixels.type.swapped) swap_bytes(pixels.type, count, out);
  const auto as = [&]<class T>(T) {
    if (pixels.type.kind == SampleType::Kind::kSigned)
      return keep_stored_bits(static_cast<std::make_signed_t<T>*>(out), count, pixels);
    keep_stored_bits(static_cast<T*>(out), count, pixels);
  };
  if (pixels.type.bytes == 1) return as(u8{});
  return pixels.type.bytes == 2 ? as(u16{}) : as(u32{});
}

}  // namespace

void read_voxels(const FrameHeader& frame, Encoding encoding, void* out,
                 const std::function<void(void*, std::size_t)>& read) {
  const i64 count = slice_area(frame.size);
  const auto read_into = [&](void* voxels) {
    read_samples({frame.pixels.type.kind, frame.pixels.type.bytes}, count, voxels,
                 [&](void* to, std::size_t /*bytes*/) { read_greys(frame, to, read); });
  };
  if (frame.encoding() == encoding) return read_into(out);
  std::vector<u8> stored(count * bytes_of(frame.encoding().type));
  read_into(stored.data());
  std::ranges::copy(real_values(stored, frame.encoding()), static_cast<float*>(out));
}

}  // namespace gpuseg::dicom
