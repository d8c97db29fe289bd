#include "host/study/sidecar.h"

#include <charconv>

#include "host/io/digest.h"
#include "host/labels/scan_grid_json.h"
#include "host/measure/record_json.h"
#include "host/measure/volumes.h"
#include "host/study/bids.h"
#include "host/study/job.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// The method before this one was wrong on half of real scans, so its results need a check.
constexpr int kFirstTrustedMethod = 2;

constexpr std::array kFileSettings{"model", "mask", "template", "atlas", "atlas_table"};

/// This is the sidecar's last field. It holds the digest of the text before it.
constexpr const char* kOwnDigest = "own_digest";

std::string with_own_digest(std::string text) {
  text.resize(text.rfind(kOwnDigest));
  return text + fmt::format("{}\": \"{}\"\n}}\n", kOwnDigest, digest_of_text(text));
}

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

template <class Owner, class Visit>
void fields_of_labels(Owner& sidecar, const Visit& visit) {
  visit("written", sidecar.ledger.written);
  visit("id", sidecar.labels.id);
  visit("corrected", sidecar.labels.corrected);
  visit("stale", sidecar.labels.stale);
  visit("awaits_scan", sidecar.labels.awaits_scan);
  visit("doubts", sidecar.labels.doubts);
  visit("map_doubts", sidecar.labels.map_doubts);
  visit("scan_needs_check", sidecar.labels.scan_needs_check);
  visit("tiff_is_reversed", sidecar.labels.grid.tiff_is_reversed);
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

/// Replaces one of the sidecar's lists of doubts, and brings its warnings and its status in line.
void replace_doubts(Sidecar& sidecar, std::vector<std::string>& list, std::vector<std::string> doubts) {
  Record& record = sidecar.record;
  LabelState& labels = sidecar.labels;
  std::erase_if(record.warnings, [&](const std::string& warning) {
    return std::ranges::count(list, warning) + std::ranges::count(doubts, warning) > 0;
  });
  record.warnings.insert(record.warnings.end(), doubts.begin(), doubts.end());
  list = std::move(doubts);
  const bool scan_needs_check = labels.scan_needs_check.value_or(record.needs_check);
  labels.scan_needs_check = scan_needs_check;
  record.needs_check = scan_needs_check || !labels.doubts.empty() || !labels.map_doubts.empty();
}

}  // namespace

int Sidecar::method_version() const {
  int version = 0;
  std::from_chars(&method[method.find('-') + 1], std::to_address(method.end()), version);
  return version;
}

bool Sidecar::is_of_earlier_method() const {
  return method_version() < (method.starts_with("tooth") ? kToothMethodVersion : kBrainMethodVersion);
}

void Sidecar::refuse_if_later() const {
  if (is_of_later_format())
    throw OutputError(fmt::format(
        "its results are of format {}, which a later version of gpuseg wrote; use that version, or choose "
        "another folder",
        format));
}

bool Sidecar::shows_whole_head() const {
  const auto* brain = std::get_if<BrainEstimates>(&record.estimated);
  return brain != nullptr && brain->whole_head;
}

std::vector<fs::path> Sidecar::inputs() const {
  std::vector<fs::path> paths{input.path};
  for (const char* file : kFileSettings)
    paths.emplace_back(file_in(settings, file).value_or(FileStamp()).path);
  return paths;
}

std::optional<Geometry> Sidecar::geometry_of_scan() const try {
  if (FileStamp now = FileStamp::of(input.path); !input.matches(now)) return std::nullopt;
  Geometry geometry = open_scan(input.path)->header().geometry;
  std::optional<Spacing> given;
  read_field(Json::parse(settings), "spacing_mm", given);
  if (given) geometry.set_spacing(*given);
  return geometry;
} catch (const InputError&) {
  return std::nullopt;
}

void Sidecar::set_doubts(std::vector<std::string> doubts) {
  replace_doubts(*this, labels.doubts, std::move(doubts));
}

void Sidecar::set_map_doubts(std::vector<std::string> doubts) {
  replace_doubts(*this, labels.map_doubts, std::move(doubts));
}

bool Sidecar::needs_check() const {
  return record.needs_check || method_version() < kFirstTrustedMethod || is_of_later_format();
}

std::vector<std::string> Sidecar::remarks() const {
  if (is_of_later_format()) return {"a later version of gpuseg wrote its results; make the table with that"};
  std::vector<std::string> all = record.warnings;
  if (!labels.stale.empty())
    all.push_back(fmt::format("the {} is measured, so these maps are stale until you delete them: {}",
                              labels.corrected.empty() ? kNiftiEnding : "corrected " + labels.corrected,
                              fmt::join(labels.stale, ", ")));
  if (labels.awaits_scan)
    all.emplace_back(
        "its labels were edited; until the scan is run again, the maps that come from them are stale, "
        "and the measures that need the scan are left out");
  if (is_of_earlier_method())
    all.push_back(fmt::format("its labels are from an earlier method, {}{}; `update` labels it again", method,
                              method_version() < kFirstTrustedMethod ? ", which was often wrong" : ""));
  return all;
}

Ledger::State Sidecar::state() const {
  if (stored.rfind(kOwnDigest) == std::string::npos) return Ledger::State::kUnverified;
  return stored == with_own_digest(stored) ? Ledger::State::kAsWritten : Ledger::State::kChanged;
}

std::string Sidecar::to_text() const {
  Json json = stored.empty() ? Json::object() : Json::parse(stored);
  for (const char* optional : {"structures", "atlas"}) json.erase(optional);
  json.update(Json{{"format", kResultFormat},
                   {"input", stamp_json(input)},
                   {"settings", Json::parse(settings)},
                   {"method", method}});
  json.update(
      json_of(record, Canals::kLeftOut, {{"preview", preview.empty() ? Json() : Json::parse(preview)}}));
  Json& maps = json["label_maps"] = json_of(labels.grid);
  fields_of_labels(*this, [&](const char* key, const auto& value) { maps[key] = value; });
  json["files"] = Json::array();
  for (const auto& [ending, digest] : ledger.written) json["files"].push_back(ending);
  json["name"] = name;
  // A text that had no digest may hold a user's fields, so it must not come to pass for gpuseg's own.
  if (json.erase(kOwnDigest) == 0 && !stored.empty()) return gpuseg::to_text(json);
  json[kOwnDigest] = "";
  return with_own_digest(gpuseg::to_text(json));
}

std::optional<Sidecar> Sidecar::read(const fs::path& file) {
  std::string text = read_whole_file(file);
  const Json json = Json::parse(text, nullptr, false);
  int format = 1;
  read_field(json, "format", format);
  if (!field(json, "tissues").is_object() && format <= kResultFormat) return std::nullopt;
  const std::string settings = gpuseg::to_text(field(json, "settings"), -1);
  Sidecar sidecar{stamp_from(field(json, "input")), settings, method_name(settings, 1), record_from(json),
                  gpuseg::to_text(field(json, "preview"), -1)};
  read_field(json, "method", sidecar.method);
  const Json& maps = field(json, "label_maps");
  sidecar.labels.grid = scan_grid_from(maps);
  fields_of_labels(sidecar, [&](const char* key, auto& value) { read_field(maps, key, value); });
  std::vector<std::string> files;
  read_field(json, "files", files);
  for (const std::string& ending : files) sidecar.ledger.written.try_emplace(ending);
  std::erase_if(sidecar.ledger.written, [](const auto& entry) { return !is_ending(entry.first); });
  sidecar.format = format;
  read_field(json, "name", sidecar.name);
  sidecar.stored = std::move(text);
  return sidecar;
}

bool Sidecar::is_foreign(const fs::path& file) {
  const Json json = read_json(file);
  return json.is_object() && !json.contains("input");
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
  if (options.cracks) json["cracks"] = true;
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

std::string settings_text(const BrainSettings& settings, const SettingFiles& files, const Share& share) {
  const auto& [model, mask, template_image, atlas, atlas_table] = files;
  Json json{{"job", "brain"},
            {"model", model ? stamp_json(*model) : Json("built-in")},
            {"mask", mask ? stamp_json(*mask) : Json()},
            {"probabilities", settings.probabilities}};
  if (settings.regions) json["regions"] = true;
  if (settings.structures) json["structures"] = true;
  if (template_image) json["template"] = stamp_json(*template_image);
  if (atlas) json["atlas"] = stamp_json(*atlas);
  if (atlas_table) json["atlas_table"] = stamp_json(*atlas_table);
  if (settings.template_image) json["space"] = space_name(path_of(settings.template_image));
  if (settings.smoothing_mm) json["smoothing_mm"] = *settings.smoothing_mm;
  return with_share(json, settings.spacing_mm, share);
}

std::optional<FileStamp> file_in(const std::string& settings, const char* setting) {
  const Json json = Json::parse(settings);
  return field(json, setting).is_object() ? std::optional(stamp_from(json[setting])) : std::nullopt;
}

std::string with_mask_of(const std::string& settings, const std::string& earlier) {
  Json json = Json::parse(settings);
  if (!json.contains("mask") || !json["mask"].is_null() || !file_in(earlier, "mask")) return settings;
  json["mask"] = Json::parse(earlier).at("mask");
  return to_text(json, -1);
}

SettingsChange compare_settings(const std::string& stored, const std::string& now) {
  // Plain JSON, unlike the ordered kind, compares objects whatever their fields' order.
  nlohmann::json before = nlohmann::json::parse(stored);
  nlohmann::json after = nlohmann::json::parse(now);
  if (!before.is_object()) return SettingsChange::kLabels;
  before.erase("formats");  // Format 1 stored the output formats among the settings.
  for (const char* file : kFileSettings) {
    const std::optional<FileStamp> earlier = file_in(stored, file);
    if (std::optional<FileStamp> stamp = file_in(now, file); earlier && stamp && earlier->matches(*stamp))
      before[file] = after[file];
  }
  if (before == after) return SettingsChange::kNone;
  for (const char* maps : {"probabilities", "regions", "structures", "cracks", "template", "space", "atlas",
                           "atlas_table", "smoothing_mm"}) {
    before.erase(maps);
    after.erase(maps);
  }
  return before == after ? SettingsChange::kMaps : SettingsChange::kLabels;
}

std::string method_name(const std::string& settings, std::optional<int> version) {
  constexpr int kModelDigits = 8;
  const Json json = Json::parse(settings);
  std::string job = "unknown";
  std::vector<std::string> without;
  read_field(json, "job", job);
  read_field(json, "without", without);
  if (!version) version = job == "tooth" ? kToothMethodVersion : kBrainMethodVersion;
  std::string name = fmt::format("{}-{}{}", job, *version, field(json, "method") == "paper" ? " paper" : "");
  for (const std::string& step : without) name += " without " + step;
  if (!field(json, "model").is_object()) return name;
  const FileStamp model = stamp_from(json["model"]);
  return name + " model " +
         (model.content.empty() ? fs::path(model.path).filename().string()
                                : model.content.substr(0, kModelDigits));
}

}  // namespace gpuseg
