#include "host/labels/segment_names.h"

#include <fmt/ranges.h>

#include "host/core/tissues.h"
#include "host/labels/label_map.h"

namespace gpuseg {
namespace {

/// Returns a name in lower case, without spaces and hyphens, and with a tissue's synonyms replaced.
std::string key_of(const std::string& name) {
  static const std::map<std::string, std::string> synonyms{
      {"dentin", "dentine"}, {"pulpcavity", "pulp"}, {"cerebrospinalfluid", "csf"},
      {"greymatter", "gm"},  {"graymatter", "gm"},   {"whitematter", "wm"}};
  const std::string key = fmt::format("{}", fmt::join(split(lower_case(name), " _-"), ""));
  return synonyms.contains(key) ? synonyms.at(key) : key;
}

template <class Tissues>
std::optional<int> label_in(const Tissues& tissues, const Segment& segment) {
  const auto found = std::ranges::find(tissues, key_of(segment.name),
                                       [](const auto& tissue) { return key_of(tissue.name); });
  return found != tissues.end() ? std::optional(found->label) : std::nullopt;
}

InputError unknown_segment(const std::vector<Segment>& segments, int value) {
  const auto segment = std::ranges::find(segments, value, &Segment::value);
  if (segment == segments.end()) return input_error("holds the value {}, which belongs to no segment", value);
  return input_error(
      "has a segment named '{}', which is no tissue's name; name it after its tissue, or remove it",
      escaped_bytes(segment->name));
}

}  // namespace

std::optional<Anatomy> anatomy_of(const std::vector<Segment>& segments) {
  for (const Segment& segment : segments) {
    if (label_in(tooth_tissues(), segment)) return Anatomy::kTooth;
    if (label_in(brain_tissues(), segment)) return Anatomy::kBrain;
  }
  return std::nullopt;
}

std::unique_ptr<ScanReader> by_segment_names(std::unique_ptr<ScanReader> reader,
                                             const std::vector<TissueVolume>& own) {
  const std::vector<Segment>& segments = reader->header().segments;
  const std::vector<Tissue> usual =
      anatomy_of(segments) == Anatomy::kTooth ? tooth_tissues() : brain_tissues();
  std::array<std::optional<u8>, kLabelValues> labels{u8{0}};
  bool goes_by_names = false;
  for (const Segment& segment : segments) {
    std::optional<int> label = label_in(own, segment);
    if (!label) label = label_in(usual, segment);
    if (label && segment.value == 0)
      throw input_error(
          "its first material stands for the outside, but is named '{}'; put Exterior before it",
          escaped_bytes(segment.name));
    if (label && segment.value > 0 && segment.value < kLabelValues)
      labels[segment.value] = static_cast<u8>(*label);
    goes_by_names |= label || segment.layer > 0;  // Values in several layers are no labels.
  }
  if (!goes_by_names) {
    if (!segments.empty())
      reader->add_note("none of its segments is named after a tissue, so their values are taken as labels");
    return reader;
  }
  ScanHeader header = reader->header();
  header.encoding = {VoxelType::kU8};
  return slice_reader(header, false, [=, source = std::move(reader)](int z, u8* out) {
    read_labels(*source, z, 1, out);
    for (u8& voxel : std::span(out, header.slice_bytes())) {
      const std::optional<u8> label = labels[voxel];
      if (!label) throw unknown_segment(header.segments, voxel);
      voxel = *label;
    }
  });
}

}  // namespace gpuseg
