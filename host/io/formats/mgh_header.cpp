// Parses the header of FreeSurfer's .mgh and .mgz files, which is big-endian.
#include <map>

#include "host/io/formats/binary_header.h"
#include "host/io/formats/formats.h"

namespace gpuseg {
namespace {

/// An MGH footer is five numbers about the acquisition, and then tags. A tag is a small number, which is
/// followed by a length of 8 bytes unless the tag is of the oldest kinds.
bool is_mgh_footer(std::string_view rest) {
  constexpr std::size_t kTag = 20, kLength = 24, kData = 32;
  constexpr u32 kMaxTag = 255;
  constexpr std::array<u32, 4> kOldTags{1, 2, 20, 30};
  if (rest.size() < kData) return true;
  const auto tag = number_at<u32>(rest, kTag, std::endian::big);
  return std::ranges::count(kOldTags, tag) > 0 ||
         (tag > 0 && tag <= kMaxTag && number_at<u32>(rest, kLength, std::endian::big) == 0);
}

}  // namespace

BlockLayout parse_mgh(std::string_view bytes) {
  constexpr std::size_t kSizes = 4, kType = 20, kIsPlaced = 28, kVoxelSize = 30, kAxes = 42, kCentre = 78,
                        kHeaderBytes = 284;
  const auto word = [&](std::size_t offset, std::size_t index = 0) {
    return number_at<std::int32_t>(bytes, offset + 4 * index, std::endian::big);
  };
  const auto real = [&](std::size_t offset, std::size_t index) -> double {
    return number_at<float>(bytes, offset + 4 * index, std::endian::big);
  };
  // The version is the lowest byte. The two bytes above it say what the values mean, which is the intent.
  if ((word(0) & 0xFF0000FF) != 1) throw damaged_header();
  if (word(kSizes, 3) > 1) throw time_series(word(kSizes, 3));
  const std::map<int, const char*> types{
      {0, "uint8"}, {1, "int32"}, {3, "float32"}, {4, "int16"}, {10, "uint16"}};
  if (!types.contains(word(kType))) throw unknown_voxel_type();

  const Int3 size = checked_size(word(kSizes, 0), word(kSizes, 1), word(kSizes, 2));
  Affine lps{};
  for (int row = 0; row < 3 && number_at<i16>(bytes, kIsPlaced, std::endian::big) > 0; ++row) {
    const double sign = row < 2 ? -1 : 1;
    lps[row][3] = sign * real(kCentre, row);
    for (int axis = 0; axis < 3; ++axis) {
      lps[row][axis] = sign * real(kAxes, 3 * axis + row) * real(kVoxelSize, axis);
      lps[row][3] -= lps[row][axis] * size[axis] / 2;
    }
  }
  BlockLayout layout;
  layout.header.format = "FreeSurfer MGH";
  layout.header.geometry = Geometry::from_lps(size, lps);
  layout.type = SampleType::named(types.at(word(kType))).value();
  layout.type.swapped = true;
  layout.compression = Compression::kDetect;
  layout.skip = kHeaderBytes;
  layout.is_footer = is_mgh_footer;
  return layout;
}

}  // namespace gpuseg
