#include "host/io/formats/dicom/helper/frames.h"

#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>

#include "host/core/text.h"
#include "host/io/formats/dicom/helper/pixel_data.h"
#include "host/io/refusals.h"
#include "host/io/scan_reader.h"

namespace gpuseg::dicom {
namespace {

struct Tag {
  u16 group, element;
  operator gdcm::Tag() const { return {group, element}; }
};

constexpr Tag kImageType{0x0008, 0x0008}, kInstance{0x0008, 0x0018}, kEcho{0x0018, 0x0086},
    kAcquisition{0x0020, 0x0012}, kTimePoint{0x0020, 0x0100}, kSliceLocation{0x0020, 0x1041},
    kSamples{0x0028, 0x0002}, kPlanar{0x0028, 0x0006};
constexpr Tag kSliceThickness{0x0018, 0x0050}, kSpacingBetweenSlices{0x0018, 0x0088};
constexpr Tag kSeries{0x0020, 0x000E}, kInstanceNumber{0x0020, 0x0013}, kPosition{0x0020, 0x0032},
    kOrientation{0x0020, 0x0037};
constexpr Tag kPlanePosition{0x0020, 0x9113}, kPlaneOrientation{0x0020, 0x9116},
    kPixelMeasures{0x0028, 0x9110}, kValueTransformation{0x0028, 0x9145};
constexpr Tag kPhotometric{0x0028, 0x0004}, kFrames{0x0028, 0x0008}, kRows{0x0028, 0x0010},
    kColumns{0x0028, 0x0011}, kPixelSpacing{0x0028, 0x0030};
constexpr Tag kBitsAllocated{0x0028, 0x0100}, kBitsStored{0x0028, 0x0101}, kSigned{0x0028, 0x0103},
    kIntercept{0x0028, 0x1052}, kSlope{0x0028, 0x1053};
constexpr Tag kManufacturer{0x0008, 0x0070}, kEchoTime{0x0018, 0x0081}, kKernel{0x0018, 0x1210},
    kGeImageType{0x0043, 0x102F};
constexpr Tag kFrameContent{0x0020, 0x9111}, kStack{0x0020, 0x9056}, kTemporalIndex{0x0020, 0x9128};
constexpr Tag kMrEcho{0x0018, 0x9114}, kEffectiveEchoTime{0x0018, 0x9082}, kMrFrameType{0x0018, 0x9226},
    kFrameType{0x0008, 0x9007}, kComplexComponent{0x0008, 0x9208};
constexpr Tag kSliceLocations{0x0018, 0x2005}, kFrameOffsets{0x3004, 0x000C};
constexpr Tag kSharedGroups{0x5200, 0x9229}, kPerFrameGroups{0x5200, 0x9230}, kPixels{0x7FE0, 0x0010};

std::string bytes_of(const gdcm::DataSet& data, Tag tag) {
  const gdcm::ByteValue* value =
      data.FindDataElement(tag) ? data.GetDataElement(tag).GetByteValue() : nullptr;
  return value != nullptr && value->GetPointer() != nullptr
             ? std::string(value->GetPointer(), value->GetLength())
             : "";
}

template <class T>
T binary_of(const gdcm::DataSet& data, Tag tag) {
  T value = 0;
  bytes_of(data, tag).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

int u16_of(const gdcm::DataSet& data, Tag tag) { return binary_of<u16>(data, tag); }

/// Returns a hash of some elements' values, without their padding, which goes on from the hash `start`.
u64 hash_of(const gdcm::DataSet& data, std::initializer_list<Tag> tags, u64 start = 0) {
  std::string text = std::to_string(start);
  for (const Tag tag : tags)
    text += fmt::format("/{}", fmt::join(split(bytes_of(data, tag), {" \0", 2}), ""));
  return std::hash<std::string>()(text);
}

/// Returns an element's numbers, or none if it holds anything else. Some programs write decimal commas.
std::vector<double> numbers_of(const gdcm::DataSet& data, Tag tag) {
  std::string text = bytes_of(data, tag);
  if (text.find('.') == text.npos) std::ranges::replace(text, ',', '.');
  std::vector<double> numbers;
  for (const std::string& word : split(text, {"\\, \0", 4})) {
    const std::optional<double> number = parse_number(word);
    if (!number || std::abs(*number) > 1e30) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<double> number_of(const gdcm::DataSet& data, Tag tag) {
  const std::vector<double> numbers = numbers_of(data, tag);
  return numbers.size() == 1 ? std::optional(numbers[0]) : std::nullopt;
}

using Items = gdcm::SmartPointer<gdcm::SequenceOfItems>;

Items items_of(const gdcm::DataSet& data, Tag sequence) {
  return data.FindDataElement(sequence) ? data.GetDataElement(sequence).GetValueAsSQ() : nullptr;
}

gdcm::DataSet item_of(const Items& items, std::size_t index = 0) {
  return items && index < items->GetNumberOfItems() ? items->GetItem(index + 1).GetNestedDataSet()
                                                    : gdcm::DataSet();
}

/// Adds what the functional groups of Enhanced DICOM say of the volume that a frame belongs to.
void read_frame_kind(const gdcm::DataSet& shared, const gdcm::DataSet& per_frame, FrameHeader& frame) {
  const auto group = [&](Tag tag) {
    return item_of(items_of(per_frame.FindDataElement(tag) ? per_frame : shared, tag));
  };
  const gdcm::DataSet content = group(kFrameContent);
  frame.volume = hash_of(content, {kStack}, frame.volume + binary_of<u32>(content, kTemporalIndex));
  frame.kind = hash_of(group(kMrFrameType), {kFrameType, kComplexComponent}, frame.kind);
  if (const auto ms = binary_of<double>(group(kMrEcho), kEffectiveEchoTime); std::isnormal(ms))
    frame.echo_ms = ms;
}

/// Returns each frame's place along the normal in mm, or none unless the file states them all.
std::vector<double> slice_locations_of(const gdcm::DataSet& data, int frames) {
  for (const Tag tag : {kSliceLocation, kSliceLocations, kFrameOffsets}) {
    if (std::vector<double> places = numbers_of(data, tag); std::ssize(places) == frames) return places;
  }
  return {};
}

/// Reads a frame's rescaling, orientation, spacing and position. Each is looked for in the per-frame
/// functional groups, then in the shared ones (both Enhanced DICOM), then in the top-level data set.
void read_frame_attributes(const gdcm::DataSet& data, const gdcm::DataSet& shared,
                           const gdcm::DataSet& per_frame, FrameHeader& frame) {
  const auto find = [&](Tag group, Tag tag) {
    std::vector<double> numbers = numbers_of(item_of(items_of(per_frame, group)), tag);
    if (numbers.empty()) numbers = numbers_of(item_of(items_of(shared, group)), tag);
    return numbers.empty() ? numbers_of(data, tag) : numbers;
  };
  const auto scalar = [&](Tag group, Tag tag, double if_missing) {
    const std::vector<double> numbers = find(group, tag);
    return numbers.size() == 1 && numbers[0] != 0 ? numbers[0] : if_missing;
  };
  frame.slope = scalar(kValueTransformation, kSlope, 1);
  frame.intercept = scalar(kValueTransformation, kIntercept, 0);
  if (const auto v = find(kPlaneOrientation, kOrientation); v.size() == 6) {
    const double row = std::hypot(v[0], v[1], v[2]);
    const double column = std::hypot(v[3], v[4], v[5]);
    frame.is_oriented = row > 0 && column > 0;
    if (frame.is_oriented) frame.along_row = Point{v[0], v[1], v[2]} * (1 / row);
    if (frame.is_oriented) frame.along_column = Point{v[3], v[4], v[5]} * (1 / column);
  }
  // The first number of Pixel Spacing is the distance between rows.
  if (const auto v = find(kPixelMeasures, kPixelSpacing); v.size() == 1 || v.size() == 2)
    frame.spacing = {v.back(), v.front(), 0};
  frame.spacing.z = std::abs(scalar(kPixelMeasures, kSpacingBetweenSlices, 0));
  frame.thickness = std::abs(scalar(kPixelMeasures, kSliceThickness, 0));
  // A position that is stated once for a multi-frame file belongs only to its first frame.
  if (const auto v = find(kPlanePosition, kPosition);
      v.size() == 3 && (frame.index == 0 || per_frame.FindDataElement(kPlanePosition)))
    frame.position = {v[0], v[1], v[2]};
}

StoredPixels pixel_format(const gdcm::DataSet& data, const gdcm::TransferSyntax& syntax) {
  StoredPixels pixels;
  pixels.form = syntax.IsEncapsulated() ? StoredPixels::kEncapsulated
                : syntax.IsEncoded()    ? StoredPixels::kDeflated
                                        : StoredPixels::kPlain;
  pixels.syntax = static_cast<gdcm::TransferSyntax::TSType>(syntax);
  const int bits = u16_of(data, kBitsAllocated);
  pixels.type = {u16_of(data, kSigned) != 0 ? SampleType::Kind::kSigned : SampleType::Kind::kUnsigned,
                 bits / 8,
                 syntax == gdcm::TransferSyntax::ExplicitVRBigEndian ||
                     syntax == gdcm::TransferSyntax::ImplicitVRBigEndianPrivateGE};
  if (!pixels.type.is_supported() || bits % 8 != 0 || bits > 32)
    throw input_error("has pixels of a width that cannot be read");
  const int stored = u16_of(data, kBitsStored);
  pixels.stored_bits = stored > 0 && stored < bits ? stored : bits;
  pixels.samples = u16_of(data, kSamples) == 3 ? 3 : 1;
  pixels.is_planar = u16_of(data, kPlanar) == 1 && pixels.form != StoredPixels::kEncapsulated;
  pixels.is_inverted = bytes_of(data, kPhotometric).starts_with("MONOCHROME1");
  return pixels;
}

}  // namespace

std::vector<FrameHeader> frames_in(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  gdcm::Reader reader;
  reader.SetStream(stream);
  if (!reader.ReadUpToTag(kPixels, {kPixels})) throw damaged_dicom();
  const gdcm::DataSet& data = reader.GetFile().GetDataSet();
  if (!data.FindDataElement(kRows)) {
    gdcm::MediaStorage kind;
    // A file with no rows is cut short if its class is an image's. Vendors' private classes are passed over.
    if (data.IsEmpty() || (kind.SetFromFile(reader.GetFile()) && kind != gdcm::MediaStorage::MS_END &&
                           gdcm::MediaStorage::IsImage(kind)))
      throw damaged_dicom();
    return {};
  }
  const std::string photometric = bytes_of(data, kPhotometric);
  FrameHeader common;
  common.series = hash_of(data, {kSeries});
  common.instance = hash_of(data, {kInstance});
  common.volume = hash_of(data, {kAcquisition, kTimePoint});
  common.kind = hash_of(data, {kImageType, kEcho, kComplexComponent, kKernel});
  // GE tells magnitude from phase only in a tag of its own.
  if (bytes_of(data, kManufacturer).starts_with("GE") && data.FindDataElement(kEchoTime))
    common.kind += u16_of(data, kGeImageType);
  common.echo_ms = number_of(data, kEchoTime).value_or(0);
  common.instance_number = number_of(data, kInstanceNumber);
  common.is_localizer = bytes_of(data, kImageType).find("LOCALIZER") != std::string::npos;
  common.size =
      checked_size(u16_of(data, kColumns), u16_of(data, kRows),
                   max<i64>(whole_number(number_of(data, kFrames).value_or(1), "NumberOfFrames"), 1));
  common.pixels = pixel_format(data, reader.GetFile().GetHeader().GetDataSetTransferSyntax());
  common.is_colour = !photometric.empty() && !photometric.starts_with("MONOCHROME") &&
                     !(photometric.starts_with("RGB") && common.pixels.samples == 3);

  const gdcm::DataSet shared = item_of(items_of(data, kSharedGroups));
  const Items per_frame = items_of(data, kPerFrameGroups);
  const std::vector<double> locations = slice_locations_of(data, common.size.z);
  std::vector<FrameHeader> frames(common.size.z, common);
  for (int i = 0; i < common.size.z; ++i) {
    frames[i].index = i;
    if (!locations.empty()) frames[i].slice_location = locations[i];
    const gdcm::DataSet own = item_of(per_frame, i);
    read_frame_kind(shared, own, frames[i]);
    read_frame_attributes(data, shared, own, frames[i]);
  }
  if (!common.is_colour) locate_pixels(file, stream.tellg(), frames);
  return frames;
}

}  // namespace gpuseg::dicom
