// JSON as gpuseg writes it: fields keep their order.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "kernels/core/grid.h"

namespace gpuseg {

using Json = nlohmann::ordered_json;

inline Json to_json(Int3 p) { return {p.x, p.y, p.z}; }
inline Json to_json(const Box& box) {
  return {{"first", to_json(box.low)}, {"last", to_json(box.high - all_axes(1))}};
}
template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}
/// The value at a path such as "/input/path", or null.
inline Json field(const Json& json, const std::string& path) {
  const Json::json_pointer place(path);
  return json.contains(place) ? json[place] : Json();
}
/// File names need not be UTF-8, which JSON must be.
inline std::string to_text(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}
/// JSON as it will read back from a file.
inline Json as_stored(const Json& json) { return Json::parse(to_text(json)); }

}  // namespace gpuseg
