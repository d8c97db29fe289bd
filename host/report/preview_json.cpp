#include "host/report/preview_text.h"

#include <fmt/format.h>

#include "host/brain/structures.h"
#include "host/measure/record_json.h"
#include "host/report/draw_change.h"

namespace gpuseg::report {
namespace {

template <class T>
Json list_of(Vec3<T> v) {
  return {v.x, v.y, v.z};
}
template <class T>
void read(const Json& list, Vec3<T>& v) {
  v = {list.at(0), list.at(1), list.at(2)};
}

Json json_of(const Preview& preview) {
  const auto& [layout, histogram] = preview;
  Json json{{"size", list_of(layout.atlas.size)},
            {"scan_size", list_of(layout.scan_size)},
            {"voxel_mm", list_of(layout.voxel_mm)}};
  for (int i = 0; const auto& [size, top, origin, right, down, step] : layout.atlas.stacks) {
    json["stacks"].push_back({{"caption", layout.captions[i++]},
                              {"size", list_of(size)},
                              {"top", top},
                              {"origin", list_of(origin)},
                              {"right", list_of(right)},
                              {"down", list_of(down)},
                              {"step", list_of(step)}});
  }
  if (layout.pixel_mm > 0) json["pixel_mm"] = layout.pixel_mm;
  json["histogram"] = {{"low", histogram.low}, {"step", histogram.step}, {"counts", histogram.counts}};
  return json;
}

/// Encodes bytes as Base64, by RFC 4648.
std::string base64(std::span<const u8> bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text(4 * ceil_div<std::size_t>(bytes.size(), 3), '=');
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = min<std::size_t>(bytes.size() - at, 3);
    const int group =
        bytes[at] << 16 | (count > 1 ? bytes[at + 1] << 8 : 0) | (count > 2 ? bytes[at + 2] : 0);
    for (std::size_t i = 0; i <= count; ++i) text[at / 3 * 4 + i] = kDigits[group >> (18 - 6 * i) & 63];
  }
  return text;
}

void add_splats(const std::string& name, const Splats& splats, Json& model) {
  const auto text_of = [](const Points& bytes) {
    return base64({reinterpret_cast<const u8*>(bytes.data()), bytes.size()});
  };
  model[name] = text_of(splats.centres);
  model[name + "_normals"] = text_of(splats.normals);
  model[name + "_radius"] = splats.radius;
}

Json json_of(const Model& model) {
  Json json{{"lines", model.centre_lines}};
  add_splats("surface", model.surface, json);
  add_splats("walls", model.canal_walls, json);
  if (!model.later_walls.centres.empty()) add_splats("later", model.later_walls, json);
  return json;
}

Json json_of(const ToothSections& sections, const ToothShape& tooth) {
  const SliceStack& stack = sections.layout.atlas.stacks[Atlas::kStacks - 1];
  Json json{{"stack", {{"size", list_of(stack.size)}, {"top", stack.top}, {"left", 0}}},
            {"pixel_mm", sections.layout.pixel_mm},
            {"labels", base64(sections.labels)}};
  for (const auto& [from_apex_mm, marks] : marks_in(stack, tooth)) {
    Json& level = json["levels"].emplace_back(Json{{"from_apex_mm", from_apex_mm}, {"marks", Json::array()}});
    for (const auto& [canal, x, y] : marks) level["marks"].push_back({canal, x, y});
  }
  return json;
}

std::string script_of(const Json& details, std::span<const u8> labels) {
  return fmt::format("receive({}, \"{}\");\n", gpuseg::to_text(details, -1), base64(labels));
}

}  // namespace

std::string to_text(const Preview& preview) { return gpuseg::to_text(json_of(preview), -1); }

std::optional<Preview> preview_from(const std::string& text) try {
  constexpr int kMaxWidth = 512;
  const Json json = Json::parse(text);
  const Json& histogram = json.at("histogram");
  Preview preview{{}, {histogram.at("low"), histogram.at("step"), histogram.at("counts")}};
  Layout& layout = preview.layout;
  read(json.at("size"), layout.atlas.size);
  read(json.at("scan_size"), layout.scan_size);
  read(json.at("voxel_mm"), layout.voxel_mm);
  read_field(json, "pixel_mm", layout.pixel_mm);
  int rows = 0;
  for (int i = 0; SliceStack & stack : layout.atlas.stacks) {
    const Json& stored = json.at("stacks").at(i);
    layout.captions[i++] = stored.at("caption");
    stack.top = stored.at("top");
    read(stored.at("size"), stack.size);
    read(stored.at("origin"), stack.origin);
    read(stored.at("right"), stack.right);
    read(stored.at("down"), stack.down);
    read(stored.at("step"), stack.step);
    if (stack.top != rows || !within(stack.size - all_axes(1), {layout.atlas.size.x, kMaxWidth, kMaxWidth}))
      return std::nullopt;
    rows += stack.size.y * stack.size.z;
  }
  return layout.atlas.size.x <= kMaxWidth && layout.atlas.size == Int3{layout.atlas.size.x, rows, 1}
             ? std::optional(preview)
             : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

std::string details_script(const Preview& preview, const Record& record, std::span<const u8> labels,
                           const std::vector<ToothShape>& teeth, const std::vector<ToothSections>& sections,
                           const Overlays& overlays) {
  const Json known = gpuseg::json_of(record, Canals::kLeftOut);
  Json json = json_of(preview);
  for (const char* key : {"tissues", "teeth", "estimated"}) json[key] = field(known, key);
  for (std::size_t i = 0; i < teeth.size(); ++i)
    json["models"].emplace_back(json_of(model_of(teeth[i])))["sections"] = json_of(sections[i], teeth[i]);
  if (!overlays.template_labels.empty()) json["template"] = base64(overlays.template_labels);
  if (!overlays.structures.empty()) {
    json["structures"]["labels"] = base64(overlays.structures);
    for (const auto& [label, name, colour] : brain::structure_names())
      json["structures"]["names"].push_back({label, name, colour});
  }
  return script_of(json, labels);
}

std::string change_script(const ChangeDrawing& drawing, const change::Result& result) {
  Json json{{"change", gpuseg::json_of(result.change)},
            {"model", json_of(drawing.model)},
            {"size", list_of(drawing.layout.atlas.size)},
            {"sections", json_of(ToothSections{drawing.layout, {}}, result.shape)},
            {"changes", base64(drawing.changes)}};
  for (const std::string& jpeg : drawing.jpegs)
    json["jpegs"].push_back(base64({reinterpret_cast<const u8*>(jpeg.data()), jpeg.size()}));
  return script_of(json, drawing.labels);
}

}  // namespace gpuseg::report
