#include "host/study/sidecar.h"

#include "host/io/output_file.h"
#include "host/io/scan_reader.h"
#include "host/measure/record_json.h"
#include "host/measure/volumes.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Converts a stamp to JSON. In `relative` and `escaped_path`, bytes that are not UTF-8 are written as %XX.
Json stamp_json(const FileStamp& stamp) {
  Json json{{"path", stamp.path},
            {"bytes", stamp.bytes},
            {"modified_us", stamp.modified_us},
            {"changed_us", stamp.changed_us},
            {"content", stamp.content}};
  if (!stamp.relative.empty()) json["relative"] = escaped_bytes(stamp.relative, "%");
  if (escaped_bytes(stamp.path) != stamp.path) json["escaped_path"] = escaped_bytes(stamp.path, "%");
  return json;
}

FileStamp stamp_from(const Json& json) {
  FileStamp stamp;
  read_field(json, json.contains("escaped_path") ? "escaped_path" : "path", stamp.path);
  if (json.contains("escaped_path")) stamp.path = unescaped_bytes(stamp.path);
  read_field(json, "bytes", stamp.bytes);
  read_field(json, "modified_us", stamp.modified_us);
  read_field(json, "changed_us", stamp.changed_us);
  read_field(json, "content", stamp.content);
  read_field(json, "relative", stamp.relative);
  stamp.relative = unescaped_bytes(stamp.relative);
  return stamp;
}

template <class State, class Visit>
void fields_of_labels(State& labels, const Visit& visit) {
  visit("written", labels.written);
  visit("id", labels.id);
  visit("corrected", labels.corrected);
  visit("conflict", labels.conflict);
  visit("tiff_is_reversed", labels.tiff_is_reversed);
}

/// Adds the voxel size and the raw layout, which both jobs have, and returns the settings as text.
std::string with_share(Json settings, const std::optional<Spacing>& spacing_mm, const Share& share) {
  settings["spacing_mm"] = spacing_mm;
  if (const auto& raw = share.raw) {
    settings["raw"] = {{"size", raw->size},
                       {"type", checked_sample_type(*raw).name()},
                       {"big_endian", raw->big_endian},
                       {"offset", raw->offset}};
  }
  return to_text(settings, -1);
}

}  // namespace

Digests LabelState::edited_among(Digests digests) const {
  std::erase_if(digests, [&](const auto& map) { return std::ranges::count(written, map) > 0; });
  return digests;
}

std::vector<std::string> Sidecar::remarks() const {
  std::vector<std::string> all = record.warnings;
  if (!labels.conflict.empty()) {
    all.push_back(labels.conflict);
  } else if (!labels.corrected.empty() && labels.corrected != kNiftiEnding) {
    all.push_back(
        fmt::format("measured on the corrected {}; the {} is as it was", labels.corrected, kNiftiEnding));
  }
  return all;
}

std::string Sidecar::to_text() const {
  Json json = stored.empty() ? Json::object() : Json::parse(stored);
  json.update(Json{{"format", kResultFormat},
                   {"input", stamp_json(input)},
                   {"settings", Json::parse(settings)},
                   {"method", method}});
  json.update(
      json_of(record, Canals::kLeftOut, {{"preview", preview.empty() ? Json() : Json::parse(preview)}}));
  fields_of_labels(labels, [&](const char* key, const auto& value) { json["label_maps"][key] = value; });
  json.update(Json{{"files", files}, {"name", name}});
  return gpuseg::to_text(json);
}

std::optional<Sidecar> Sidecar::read(const fs::path& file) {
  std::string text = read_whole_file(file);
  const Json json = Json::parse(text, nullptr, false);
  if (!field(json, "tissues").is_object()) return std::nullopt;
  const std::string settings = gpuseg::to_text(field(json, "settings"), -1);
  Sidecar sidecar{stamp_from(field(json, "input")), settings, method_name(settings, 1), record_from(json),
                  gpuseg::to_text(field(json, "preview"), -1)};
  read_field(json, "method", sidecar.method);
  fields_of_labels(sidecar.labels,
                   [&](const char* key, auto& value) { read_field(field(json, "label_maps"), key, value); });
  read_field(json, "files", sidecar.files);
  read_field(json, "name", sidecar.name);
  sidecar.stored = std::move(text);
  return sidecar;
}

std::optional<Sidecar> Sidecar::beside(const fs::path& labels) {
  const std::string name = labels.filename();
  const std::size_t end = name.rfind("_dseg");
  return end == std::string::npos
             ? std::nullopt
             : read(labels.parent_path() / name.substr(0, end + 1).append(kSidecarEnding));
}

std::string Failure::to_text() const {
  return gpuseg::to_text({{"format", kResultFormat}, {"cause", cause}, {"input", stamp_json(input)}});
}

Failure Failure::read(const fs::path& file) {
  const Json json = read_json(file);
  Failure failure{"", stamp_from(field(json, "input"))};
  read_field(json, "cause", failure.cause);
  return failure;
}

std::string settings_text(const tooth::Options& options, const std::optional<Spacing>& spacing_mm,
                          const Share& share) {
  Json json{{"job", "tooth"},
            {"method", options.paper ? "paper" : "default"},
            {"levels", options.levels ? json_of(*options.levels) : Json()}};
  if (!options.use_level_set) json["without"].push_back("gfrls");
  if (!options.use_pcnn) json["without"].push_back("pcnn");
  if (!options.use_intensities) json["without"].push_back("refinement");
  if (const auto& paper = options.paper) {
    const GfrlsParameters& gfrls = options.level_set;
    const PcnnParameters& pcnn = options.pcnn;
    json["seed_point"] = paper->seed ? Json(voxel_of(*paper->seed)) : Json();
    json["radius"] = paper->radius;
    json["enamel_threshold"] = paper->enamel_threshold;
    json["erosion"] = paper->erosion;
    json["gfrls"] = {{"alpha", gfrls.alpha}, {"sigma", gfrls.sigma}, {"iterations", gfrls.max_iterations}};
    json["pcnn"] = {{"decays", {pcnn.feeding_decay, pcnn.linking_decay, pcnn.threshold_decay}},
                    {"gains", {pcnn.feeding_gain, pcnn.linking_gain, pcnn.threshold_gain}},
                    {"beta", pcnn.linking_strength},
                    {"levels", pcnn.levels},
                    {"iterations", pcnn.iterations}};
  }
  return with_share(json, spacing_mm, share);
}

std::string settings_text(const BrainSettings& settings, const std::optional<FileStamp>& model,
                          const std::optional<FileStamp>& mask, const Share& share) {
  Json json{{"job", "brain"},
            {"model", model ? stamp_json(*model) : Json("built-in")},
            {"mask", mask ? stamp_json(*mask) : Json()},
            {"probabilities", settings.probabilities}};
  if (settings.regions) json["regions"] = true;
  return with_share(json, settings.spacing_mm, share);
}

bool same_settings(const std::string& stored, const std::string& now) {
  Json before = Json::parse(stored);
  Json after = Json::parse(now);
  if (!before.is_object()) return false;
  before.erase("formats");  // Format 1 stored the output formats among the settings.
  for (const char* file : {"model", "mask"}) {
    FileStamp stamp = stamp_from(field(after, file));
    if (field(before, file).is_object() && field(after, file).is_object() &&
        stamp_from(before[file]).matches(stamp))
      before[file] = after[file];
  }
  return nlohmann::json(before) == nlohmann::json(after);  // Unordered JSON ignores the fields' order.
}

std::string method_name(const std::string& settings, int version) {
  constexpr int kModelDigits = 8;
  const Json json = Json::parse(settings);
  std::string job = "unknown";
  std::vector<std::string> without;
  read_field(json, "job", job);
  read_field(json, "without", without);
  std::string name = fmt::format("{}-{}{}", job, version, field(json, "method") == "paper" ? " paper" : "");
  for (const std::string& step : without) name += " without " + step;
  if (!field(json, "model").is_object()) return name;
  const FileStamp model = stamp_from(json["model"]);
  return name + " model " +
         (model.content.empty() ? fs::path(model.path).filename().string()
                                : model.content.substr(0, kModelDigits));
}

}  // namespace gpuseg
