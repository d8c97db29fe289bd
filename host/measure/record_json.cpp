#include "host/measure/record_json.h"

#include "host/measure/canal_tables.h"
#include "host/measure/plausibility.h"

namespace gpuseg {
namespace {

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Each record's fields are listed once, by a function `fields` that calls `visit(name, member)`. The writer
// and the reader both follow that list. VISIT makes those calls for the members that it names.
#define VISIT_ONE(member) visit(#member, record.member);
#define VISIT(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(VISIT_ONE, __VA_ARGS__))

void fields(Is<VoxelBox> auto& record, const auto& visit) { VISIT(first, last); }
void fields(Is<ToothLevels> auto& record, const auto& visit) {
  VISIT(background, pulp, dentine, enamel, filling);
}
void fields(Is<ToothEstimates> auto& record, const auto& visit) {
  VISIT(levels, noise, blur_voxels, overview_bin, crop, gfrls_iterations);
}
void fields(Is<BrainEstimates> auto& record, const auto& visit) { VISIT(whole_head, levels); }
void fields(Is<ToothMeasures> auto& record, const auto& visit) {
  for (const auto& [name, member] : kToothFields) visit(name, record.*member);
  VISIT(cracks, thinnest_wall_voxel);
}
void fields(Is<BrainMeasures> auto& record, const auto& visit) {
  for (const auto& [name, member] : kBrainFields) visit(name, record.*member);
}
void fields(Is<TissueVolume> auto& record, const auto& visit) {
  VISIT(label, voxels, volume_mm3, partial_volume_mm3);
}
void fields(Is<AtlasRegion> auto& record, const auto& visit) { VISIT(name, label, grey_mm3); }
void fields(Is<CanalStep> auto& record, const auto& visit) {
  for (const auto& [name, member] : kCanalStepFields) visit(name, record.*member);
}
void fields(Is<CanalJunction> auto& record, const auto& visit) { VISIT(kind, canal, from_apex_mm); }
void fields(Is<RootCanal> auto& record, const auto& visit) {
  for (const auto& [name, member] : kRootCanalFields) visit(name, record.*member);
  VISIT(curves, thinnest_wall_side, junctions, steps, centre_line);
}
void fields(Is<Isthmus> auto& record, const auto& visit) { VISIT(canals, from_apex_mm, length_mm); }
void fields(Is<AccessoryCanal> auto& record, const auto& visit) {
  VISIT(canal, from_apex_mm, length_mm, foramen_diameter_mm, centre_line);
}
void fields(Is<Root> auto& record, const auto& visit) {
  VISIT(configuration, vertucci, certain, c_shaped, length_mm, canals, isthmuses, accessory_canals);
}
void fields(Is<Tooth> auto& record, const auto& visit) {
  VISIT(bounding_box, measures, not_measured, configuration, vertucci, ahmed, certain, roots);
}

void fields(Is<ChangeMeasures> auto& record, const auto& visit) {
  for (const auto& [name, member] : kChangeFields) visit(name, record.*member);
  VISIT(new_cracks);
}
void fields(Is<ChangeLevel> auto& record, const auto& visit) {
  for (const auto& [name, member] : kChangeLevelFields) visit(name, record.*member);
  VISIT(centre_mm);
}
void fields(Is<ThirdChange> auto& record, const auto& visit) {
  VISIT(third);
  fields(record.measures, visit);
  VISIT(centre_line_ends);
}
void fields(Is<CanalChange> auto& record, const auto& visit) {
  VISIT(root, canal);
  fields(record.measures, visit);
  VISIT(thirds, levels);
}
void fields(Is<Change> auto& record, const auto& visit) {
  VISIT(name, before, cause, warnings, transform, matched_percent, untouched_tolerance_mm);
  fields(record.measures, visit);
  VISIT(canals);
}

/// Converts a plain value, a list, or a record that has a `fields` function to JSON.
template <class T>
Json write(const T& value) {
  if constexpr (std::is_constructible_v<Json, T>) {
    return value;
  } else if constexpr (std::ranges::range<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Json json = Json::object();
    fields(value, [&](const char* name, const auto& member) { json[name] = write(member); });
    return json;
  }
}

template <class T>
void read(const Json& json, const std::string& key, T& value) {
  if constexpr (std::is_constructible_v<Json, T>) {
    read_field(json, key, value);
  } else if constexpr (std::ranges::range<T>) {
    for (const Json& item : field(json, key))
      fields(value.emplace_back(), [&](const char* name, auto& member) { read(item, name, member); });
  } else {
    fields(value, [&](const char* name, auto& member) { read(field(json, key), name, member); });
  }
}

Json write_tissues(const std::vector<TissueVolume>& tissues, bool with_partial_volumes = false) {
  Json json = Json::object();
  for (const TissueVolume& tissue : tissues) {
    json[tissue.name] = write(tissue);
    if (!with_partial_volumes) json[tissue.name].erase("partial_volume_mm3");
  }
  return json;
}

std::vector<TissueVolume> read_tissues(const Json& owner, const char* key = "tissues") {
  std::vector<TissueVolume> tissues;
  for (const auto& entry : field(owner, key).items()) {
    tissues.emplace_back().name = entry.key();
    read(field(owner, key), entry.key(), tissues.back());
  }
  return tissues;
}

}  // namespace

Json json_of(const Row& row) {
  Json json = Json::object();
  for (const auto& [column, cell] : row) {
    json[column] = nullptr;
    const auto store = [&entry = json[column]]<class T>(const T& value) {
      if constexpr (!std::is_same_v<T, std::monostate>) entry = value;
    };
    std::visit(store, cell);
  }
  return json;
}

Json json_of(const ToothLevels& levels) { return write(levels); }

Json json_of(const Measurements& measurements, Canals canals) {
  const auto& [anatomy, spacing_mm, tissues, teeth, brain, warnings, structures, atlas] = measurements;
  Json json{{"spacing_mm", spacing_mm}, {"tissues", write_tissues(tissues, anatomy == Anatomy::kBrain)}};
  json["measures"] = anatomy == Anatomy::kBrain ? write(brain)
                     : teeth.size() == 1        ? write(teeth[0].measures)
                                                : Json();
  if (!structures.empty()) json["structures"] = write_tissues(structures);
  if (!atlas.empty()) json["atlas"] = write(atlas);
  if (anatomy == Anatomy::kBrain) return json;
  json["teeth"] = Json::array();
  for (const Tooth& tooth : teeth) {
    json["teeth"].push_back({{"tissues", write_tissues(tooth.tissues)}});
    json["teeth"].back().update(write(tooth));
  }
  if (canals == Canals::kLeftOut) return json;
  json["canals"] = Json::array();
  for (const Row& row : canal_table(teeth).rows) json["canals"].push_back(json_of(row));
  return json;
}

Json json_of(const Record& record, Canals canals, const Json& extra) {
  Json json{{"status", status_of(record)}};
  json.update(json_of(record.measurements, canals));
  json["estimated"] = std::visit([](const auto& estimates) { return write(estimates); }, record.estimated);
  json.update(extra);
  json.update(Json{{"warnings", record.warnings}, {"version", record.version}, {"device", record.device}});
  for (const auto& [stage, seconds] : record.seconds) json["seconds"][stage] = seconds;
  return json;
}

Json json_of(const Change& change) {
  Json json{{"status", status_of(change)}};
  json.update(write(change));
  if (change.transform) json["transform"].push_back({0.0, 0.0, 0.0, 1.0});
  return json;
}

Change change_from(const Json& json) {
  Change change;
  fields(change, [&](const char* name, auto& member) { read(json, name, member); });
  if (change.cause.empty()) change.status = Outcome::Status::kLabelled;
  return change;
}

Record record_from(const Json& json) {
  Record record;
  Measurements& measurements = record.measurements;
  read(json, "spacing_mm", measurements.spacing_mm);
  measurements.tissues = read_tissues(json);
  for (const Json& entry : field(json, "teeth")) {
    Tooth& tooth = measurements.teeth.emplace_back();
    tooth.tissues = read_tissues(entry);
    fields(tooth, [&](const char* name, auto& member) { read(entry, name, member); });
  }
  if (!json.contains("teeth")) {
    measurements.anatomy = Anatomy::kBrain;
    record.estimated = BrainEstimates();
    read(json, "measures", measurements.brain);
    measurements.structures = read_tissues(json, "structures");
    read(json, "atlas", measurements.atlas);
  }
  std::visit([&](auto& estimates) { read(json, "estimated", estimates); }, record.estimated);
  read(json, "warnings", record.warnings);
  record.needs_check = field(json, "status") == "check";
  read(json, "version", record.version);
  read(json, "device", record.device);
  for (const auto& stage : field(json, "seconds").items())
    read(field(json, "seconds"), stage.key(), record.seconds.emplace_back(stage.key(), 0).second);
  return record;
}

}  // namespace gpuseg
