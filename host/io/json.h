// Reads and writes JSON records, whose fields keep their order.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

/// An empty std::optional is stored as JSON's null.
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

/// Returns the JSON as text. Bytes that are not UTF-8, as in some file names, become U+FFFD.
inline std::string to_text(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// Returns the JSON object in a file, or null if the file holds none.
inline Json read_json(const std::filesystem::path& file) {
  const Json json = Json::parse(std::ifstream(file), nullptr, false);
  return json.is_object() ? json : Json();
}

/// Returns a field of an object, or null if it is missing, as it may be in a record that a user edited.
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
