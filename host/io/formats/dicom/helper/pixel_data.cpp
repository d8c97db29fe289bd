#include "host/io/formats/dicom/helper/pixel_data.h"

#include <gdcmImage.h>
#include <gdcmSequenceOfFragments.h>

#include "host/io/formats/binary_header.h"
#include "host/io/input_file.h"
#include "host/io/memory_file.h"

namespace gpuseg::dicom {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr u64 kItemHeaderBytes = 8;
constexpr u32 kItemTag = 0xE000FFFE;

struct Item {
  u64 first, end;  // Two file offsets bound an item, including its header.
  u16 mark;        // The mark is the first two bytes of an item's data.
};

/// Returns the Pixel Data items from the offset `first` up to `end` or their delimiter.
std::vector<Item> items_in(InputFile& file, u64 first, u64 end) {
  std::vector<Item> items;
  for (u64 at = first; at < end; at = items.back().end) {
    std::string header(min<u64>(kItemHeaderBytes + 2, end - at), '\0');
    file.read_at(at, header.data(), header.size());
    header.resize(kItemHeaderBytes + 2);
    if (number_at<u32>(header, 0) != kItemTag) break;
    items.push_back({at, at + kItemHeaderBytes + number_at<u32>(header, 4),
                     number_at<u16>(header, kItemHeaderBytes, std::endian::big)});
    if (items.back().end > end) throw truncated_file();
  }
  return items;
}

/// Assigns compressed fragments to frames. With as many fragments as frames, each is a frame. Otherwise a
/// frame begins at each start marker of JPEG, JPEG-LS or JPEG 2000, which cannot occur in coded data.
void locate_fragments(InputFile& file, u64 value, std::vector<FrameHeader>& frames) {
  constexpr u16 kStartOfImage = 0xFFD8, kStartOfCodestream = 0xFF4F;
  // The first item is a table of offsets, and the others are fragments.
  const std::vector<Item> items = items_in(file, value, file.max_bytes());
  std::vector<std::pair<u64, u64>> ranges;
  for (std::size_t i = 1; i < items.size(); ++i) {
    const bool has_marker = items[i].mark == items[1].mark &&
                            (items[i].mark == kStartOfImage || items[i].mark == kStartOfCodestream);
    if (i == 1 || items.size() == frames.size() + 1 || (frames.size() > 1 && has_marker))
      ranges.emplace_back(items[i].first, 0);
    ranges.back().second = items[i].end;
  }
  if (ranges.size() != frames.size()) {
    // Where the markers give the wrong number of frames, the table of offsets says where each begins.
    if (items.size() < 2 || items[0].end - items[0].first != kItemHeaderBytes + 4 * frames.size())
      throw damaged_dicom();
    std::vector<u32> offsets(frames.size());
    file.read_at(value + kItemHeaderBytes, offsets.data(), 4 * offsets.size());
    ranges.clear();
    for (std::size_t i = 0; i < offsets.size(); ++i)
      ranges.emplace_back(items[1].first + offsets[i],
                          i + 1 < offsets.size() ? items[1].first + offsets[i + 1] : items.back().end);
  }
  for (std::size_t i = 0; i < frames.size(); ++i)
    std::tie(frames[i].pixels.first, frames[i].pixels.end) = ranges[i];
}

/// Returns the offset in the inflated data set of the Pixel Data value that is `bytes` long.
u64 find_in_deflated(const fs::path& path, u64 data_set, u64 bytes) {
  constexpr std::size_t kElementHeaderBytes = 12, kPieceBytes = 1 << 16;
  InputFile file(path, Compression::kDeflate, data_set);
  for (std::string text; file.position() < kMaxUnpackedBytes;) {
    const std::string piece = file.read_text(kPieceBytes);
    if (piece.empty()) break;
    text.erase(0, text.size() - min(text.size(), kElementHeaderBytes)).append(piece);
    for (std::size_t at = 0; (at = text.find("\xE0\x7F\x10\0O"sv, at)) != text.npos; ++at) {
      if (at + kElementHeaderBytes <= text.size() && number_at<u32>(text, at + 8) == bytes + bytes % 2)
        return file.position() - text.size() + at + kElementHeaderBytes;
    }
  }
  throw damaged_dicom();
}

}  // namespace

void locate_pixels(const fs::path& path, u64 value, std::vector<FrameHeader>& frames) {
  constexpr u64 kMetaLength = 140, kUndefinedLength = 0xFFFFFFFF;
  InputFile file(path, Compression::kNone);
  StoredPixels common = frames[0].pixels;
  const u64 each = frames[0].bytes();
  const auto word_at = [&](u64 offset) {
    u32 word = 0;
    file.read_at(offset, &word, sizeof word);
    return word;
  };
  if (common.form == StoredPixels::kDeflated) {
    common.data_set = kMetaLength + 4 + word_at(kMetaLength);
    value = find_in_deflated(path, common.data_set, each * frames.size());
  } else {
    if (value > file.max_bytes() || value < 4) throw truncated_file();
    if (word_at(value - 4) == kUndefinedLength && common.form == StoredPixels::kEncapsulated)
      return locate_fragments(file, value, frames);
    if (each * frames.size() > file.max_bytes() - value) throw truncated_file();
    common.form = StoredPixels::kPlain;
  }
  for (FrameHeader& frame : frames) {
    frame.pixels = common;
    frame.pixels.first = value + each * frame.index;
    frame.pixels.end = frame.pixels.first + each;
  }
}

std::vector<u8> decode_frame(const fs::path& path, const FrameHeader& frame) {
  const StoredPixels& pixels = frame.pixels;
  InputFile file(path, Compression::kNone);
  std::vector<char> stream;
  for (const Item& item : items_in(file, pixels.first, min(pixels.end, file.max_bytes()))) {
    const u64 bytes = item.end - item.first - kItemHeaderBytes;
    stream.resize(stream.size() + bytes);
    file.read_at(item.first + kItemHeaderBytes, stream.data() + stream.size() - bytes, bytes);
  }
  gdcm::Fragment fragment;
  fragment.SetByteValue(stream.data(), static_cast<u32>(stream.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
  fragments->AddFragment(fragment);
  gdcm::DataElement element(gdcm::Tag(0x7FE0, 0x0010));
  element.SetValue(*fragments);
  element.SetVLToUndefined();

  gdcm::Image image;
  image.SetNumberOfDimensions(2);
  image.SetDimension(0, frame.size.x);
  image.SetDimension(1, frame.size.y);
  image.SetPixelFormat(gdcm::PixelFormat(pixels.samples, 8 * pixels.type.bytes, pixels.stored_bits,
                                         pixels.stored_bits - 1,
                                         pixels.type.kind == SampleType::Kind::kSigned ? 1 : 0));
  image.SetPhotometricInterpretation(pixels.samples == 1 ? gdcm::PhotometricInterpretation::MONOCHROME2
                                                         : gdcm::PhotometricInterpretation::RGB);
  image.SetTransferSyntax(static_cast<gdcm::TransferSyntax::TSType>(pixels.syntax));
  image.SetDataElement(element);
  std::vector<u8> samples(frame.bytes());
  if (!image.GetBuffer(reinterpret_cast<char*>(samples.data())) || image.GetBufferLength() != samples.size())
    throw damaged_dicom();
  return samples;
}

}  // namespace gpuseg::dicom
