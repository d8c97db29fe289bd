// Parses the headers of Scanco's ISQ and AIM files. Values stay in the scanner's own units, and no text of a
// header is read.
#include "host/io/formats/binary_header.h"
#include "host/io/formats/formats.h"

namespace gpuseg {
namespace {

using Kind = SampleType::Kind;

struct AimType {
  u32 code;
  SampleType type;
  Coding coding = Coding::kPlain;
};

constexpr AimType kAimTypes[] = {{0x010001, {Kind::kSigned, 1}},
                                 {0x0D0001, {Kind::kUnsigned, 1}},
                                 {0x160001, {Kind::kUnsigned, 1}},
                                 {0x020002, {Kind::kSigned, 2}},
                                 {0x170002, {Kind::kUnsigned, 2}},
                                 {0x030004, {Kind::kSigned, 4}},
                                 {0x1A0004, {Kind::kFloat, 4}},
                                 {0x040004, {Kind::kFloat, 4}, Coding::kVaxFloats},
                                 {0x080002, {Kind::kSigned, 1}, Coding::kScancoRuns},
                                 {0x150001, {Kind::kSigned, 1}, Coding::kScancoBinaryRuns},
                                 {0x060001, {Kind::kUnsigned, 1}, Coding::kScancoBits}};

}  // namespace

BlockLayout parse_isq(std::string_view bytes) {
  constexpr std::size_t kType = 16, kSizes = 44, kMicrometres = 56, kMoreBlocks = 508, kBlockBytes = 512;
  constexpr int kRadiograph = 9;
  const auto word = [&](std::size_t offset, std::size_t index = 0) {
    return number_at<std::int32_t>(bytes, offset + 4 * index);
  };
  if (word(kType) == kRadiograph || word(kMicrometres, 2) == 0)
    throw input_error("is a scout view, which is a projection; name the scan's ISQ file");
  if (word(kMoreBlocks) < 0) throw damaged_header();
  const Int3 size = checked_size(word(kSizes, 0), word(kSizes, 1), word(kSizes, 2));
  Spacing mm{};
  // The header's own slice increment is rounded to micrometres.
  for (int axis = 0; axis < 3; ++axis) mm[axis] = max(word(kMicrometres, axis), 0) * 1e-3 / size[axis];
  BlockLayout layout;
  layout.header.format = "Scanco ISQ";
  layout.header.geometry = Geometry::from_lps(size, mm);
  layout.type = {Kind::kSigned, 2};
  // The voxels are padded to a whole block.
  layout.is_footer = [](std::string_view rest) { return rest.size() < kBlockBytes; };
  layout.start = kBlockBytes * (1 + static_cast<u64>(word(kMoreBlocks)));
  return layout;
}

// An AIM header begins with the lengths of its blocks: that list, the image's description, the log and the
// voxels. Version 3 puts a mark in front, and has words of 8 bytes.
BlockLayout parse_aim(std::string_view bytes) {
  // An AIM header's offsets count the words after its type.
  constexpr int kPosition = 0, kSize = 3, kBorder = 6, kVoxelSize = 21;
  const bool is_wide = bytes.starts_with("AIMDATA_V030");
  const u64 width = is_wide ? 8 : 4;
  const u64 list = is_wide ? 16 : 0;
  const auto word = [&](u64 offset, u64 index) -> i64 {
    const u64 at = offset + width * index;
    const i64 value = is_wide ? number_at<i64>(bytes, at) : number_at<std::int32_t>(bytes, at);
    if (value > i64{1} << 40 || value < -(i64{1} << 40)) throw damaged_header();
    return value;
  };
  if (std::min({word(list, 0), word(list, 1), word(list, 2)}) < 0) throw damaged_header();
  const u64 type_at = list + word(list, 0) + (is_wide ? 12 : 20);
  const u64 fields = type_at + 4;
  const auto* type = std::ranges::find(kAimTypes, number_at<u32>(bytes, type_at), &AimType::code);
  if (type == std::end(kAimTypes))
    throw input_error("is an AIM file of a type that cannot be read; save it as char or short");
  const bool has_runs = type->coding == Coding::kScancoRuns || type->coding == Coding::kScancoBinaryRuns;

  std::array<i64, 3> sides{};
  Spacing mm{};
  Spacing origin{};
  for (int axis = 0; axis < 3; ++axis) {
    // Run-length data omits the image's border.
    const i64 left_out = has_runs ? word(fields, kBorder + axis) : 0;
    sides[axis] = word(fields, kSize + axis) - 2 * left_out;
    mm[axis] = is_wide ? static_cast<double>(word(fields, kVoxelSize + axis)) * 1e-6
                       : from_vax(number_at<u32>(bytes, fields + width * (kVoxelSize + axis)));
    origin[axis] = static_cast<double>(word(fields, kPosition + axis) + left_out) * mm[axis];
  }
  BlockLayout layout;
  layout.header.format = "Scanco AIM";
  layout.header.geometry = Geometry::from_lps(checked_size(sides[0], sides[1], sides[2]), mm, origin);
  layout.type = type->type;
  layout.coding = type->coding;
  const i64 length_word = has_runs ? static_cast<i64>(width) : 0;  // Runs begin with their own length.
  layout.start = list + word(list, 0) + word(list, 1) + word(list, 2) + length_word;
  layout.stored_bytes = max<i64>(word(list, 3) - length_word, 0);
  return layout;
}

}  // namespace gpuseg
