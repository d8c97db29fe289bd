#include "host/io/formats/stack_description.h"

#include <pugixml.hpp>

#include "host/core/text.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

void require_one_volume(i64 slices, i64 channels, i64 frames) {
  if (slices == 1 && (channels > 1) != (frames > 1)) {
    throw input_error(
        "is marked as one slice with {} {}; if they are slices, say so in Fiji under Image > Properties and "
        "save it again",
        max(channels, frames), channels > 1 ? "channels" : "time points");
  }
  if (frames > 1) throw time_series(frames);
  if (channels > 1) throw multiple_channels(channels);
}

StackDescription parse_imagej(std::string_view text, std::array<double, 2> pixels_per_unit) {
  Fields fields;
  while (!text.empty()) fields.add(take_line(text), '=');
  require_one_volume(fields.whole("slices", 1), fields.whole("channels", 1), fields.whole("frames", 1));
  StackDescription stack{"ImageJ TIFF", fields.whole("images", 0)};
  const auto number = [&](const char* name) { return parse_number(fields.text(name)); };
  const auto unit = [&](const char* name) {
    return mm_in_unit(fields.text(fields.has(name) ? name : "unit")).value_or(0);
  };
  // ImageJ omits a slice spacing of 1, which is also its default. So a missing spacing is read as 1 only if
  // the pixel width is 1 too.
  const double spacing = number("spacing").value_or(pixels_per_unit[0] == 1 ? 1 : 0);
  stack.voxel_size = {unit("unit") / pixels_per_unit[0], unit("yunit") / pixels_per_unit[1],
                      unit("zunit") * std::abs(spacing)};
  // ImageJ stores signed 16-bit values with a linear calibration (cf=0): value = c0 + c1 × stored.
  if (const auto slope = static_cast<float>(number("c1").value_or(0));
      number("cf") == 0 && std::isnormal(slope)) {
    stack.slope = slope;
    stack.intercept = static_cast<float>(clamp(number("c0").value_or(0), -1e30, 1e30));
  }
  return stack;
}

StackDescription parse_ome(std::string_view text) {
  pugi::xml_document document;
  if (!document.load_buffer(text.data(), text.size())) throw input_error("has a damaged OME description");
  const pugi::xml_node pixels = document.find_node(
      [](pugi::xml_node node) { return std::string_view(node.name()).ends_with("Pixels"); });
  const auto count = [&](const char* name) { return pixels.attribute(name).as_llong(1); };
  // A greyscale image may be stored as RGB, whose samples SizeC counts as channels.
  const i64 samples = max(1LL, pixels.child("Channel").attribute("SamplesPerPixel").as_llong(1));
  require_one_volume(count("SizeZ"), count("SizeC") / samples, count("SizeT"));
  StackDescription stack{"OME-TIFF", pixels.attribute("SizeZ").as_llong(0)};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("PhysicalSize") + "XYZ"[axis];
    stack.voxel_size[axis] =
        parse_number(pixels.attribute(name.c_str()).value()).value_or(0) *
        mm_in_unit(pixels.attribute((name + "Unit").c_str()).as_string("um")).value_or(0);
  }
  return stack;
}

/// Parses the array shape that Python's tifffile states, as JSON or as "shape=(…)". The shape ends in a
/// page's rows, its columns, and perhaps its samples.
StackDescription parse_shape(std::string_view text, Int3 page) {
  text.remove_prefix(min(text.find_first_of("[(", text.find("shape")), text.size()));
  std::vector<i64> shape;
  for (const std::string& word : split(text.substr(0, text.find_first_of("])")), "[(, ")) {
    if (const i64 side = whole_number(parse_number(word).value_or(1), "shape"); side > 1)
      shape.push_back(side);
  }
  const std::array<i64, 2> last{page.y, page.x};
  const auto found = std::ranges::find_end(shape, last);
  if (found.empty()) return {};
  shape.erase(found.begin(), shape.end());
  if (shape.size() > 1)
    throw input_error("holds {} volumes; save the one to label as a file of its own",
                      min(shape[0], shape[1]));
  return {"TIFF stack", shape.empty() ? 0 : shape[0]};
}

}  // namespace

StackDescription parse_stack_description(std::string_view text, std::array<double, 2> pixels_per_unit,
                                         Int3 page) {
  StackDescription stack;
  if (text.starts_with("ImageJ=")) {
    stack = parse_imagej(text, pixels_per_unit);
  } else if (text.starts_with('<') && text.find("OME") != std::string_view::npos) {
    stack = parse_ome(text);
  } else if (text.starts_with("shape=") || (text.starts_with('{') && text.find("\"shape\":") != text.npos)) {
    stack = parse_shape(text, page);
  }
  for (double& length : stack.voxel_size) length = is_sane_length(length) ? length : 0;
  return stack;
}

}  // namespace gpuseg
