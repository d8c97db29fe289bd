// JSON, for the few files that read or write a record. Fields keep their order.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

/// An empty optional is null.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json();
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<T>());
  }
};

namespace gpuseg {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8, which JSON must be: other bytes become U+FFFD.
inline std::string to_text(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// Null unless the file holds a JSON object.
inline Json read_json(const std::filesystem::path& file) {
  const Json json = Json::parse(std::ifstream(file), nullptr, false);
  return json.is_object() ? json : Json();
}

/// A field of an object, or null. Users may have edited a stored record, so a reader expects nothing of it.
inline const Json& field(const Json& json, const std::string& key) {
  static const Json missing;
  return json.contains(key) ? json[key] : missing;
}

/// Sets `value` from a field, unless that is missing or of another type.
template <class T>
void read_field(const Json& json, const std::string& key, T& value) try {
  if (!field(json, key).is_null()) value = json[key].get<T>();
} catch (const Json::exception&) {
  return;
}

}  // namespace gpuseg
