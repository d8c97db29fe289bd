#include "host/study/rows.h"

#include <fmt/ranges.h>

#include <ranges>

#include "host/brain/structures.h"
#include "host/core/parallel.h"
#include "host/core/tissues.h"
#include "host/measure/canal_tables.h"
#include "host/study/bids.h"

namespace gpuseg {
namespace {

Row start_row(const std::string& name, const char* column, Cell value) {
  return {{"name", name_in_tables(name)}, {column, std::move(value)}};
}

/// This ends the column of each region of an atlas.
constexpr std::string_view kRegionEnding = "_GM_mm3";

/// Adds the columns by which a scan of a BIDS dataset joins its `participants.tsv` and its `sessions.tsv`.
void add_bids_ids(Row& row, const std::string& name) {
  const auto [participant, session] = bids_ids(name);
  if (!participant.empty()) row.insert(row.end(), {{"participant_id", participant}, {"session_id", session}});
}

std::string place_text(const auto& first, const auto& last) {
  const auto coordinates = [](const auto& point) {
    return fmt::format("({:g} {:g} {:g})", 1.0 * point[0], 1.0 * point[1], 1.0 * point[2]);
  };
  return coordinates(first) + " to " + coordinates(last);
}

/// Returns the rows of a tooth's canals, each with the tooth's `key` in front and its place at the end.
std::vector<Row> canal_rows(const Row& key, const Tooth& tooth) {
  std::vector<Row> rows = root_canal_rows(tooth);
  for (auto row = rows.begin(); const Root& root : tooth.roots) {
    // A root with no canal has one row.
    for (std::size_t i = 0; i < max<std::size_t>(root.canals.size(), 1); ++i, ++row) {
      const auto& line = root.canals.empty() ? std::vector<Point>() : root.canals[i].centre_line;
      row->insert(row->begin(), key.begin(), key.end());
      row->emplace_back(kTables[kCanalRow].place_column,
                        line.empty() ? "" : place_text(line.front(), line.back()));
    }
  }
  return rows;
}

void add_tissues(Row& row, const std::vector<TissueVolume>& tissues, Anatomy anatomy) {
  for (const auto& tissue : tissues) row.emplace_back(tissue.name + "_mm3", cell_of(tissue.volume_mm3));
  for (const auto& tissue : tissues) row.emplace_back(tissue.name + "_voxels", tissue.voxels);
  if (anatomy != Anatomy::kBrain) return;
  for (const auto& tissue : tissues)
    row.emplace_back(tissue.name + "_partial_mm3", cell_of(tissue.partial_volume_mm3));
}

void add_tooth_measures(Row& row, const Tooth& tooth) {
  for (const auto& [name, member] : kToothFields) row.emplace_back(name, cell_of(tooth.measures.*member));
  row.emplace_back("cracks", tooth.measures.cracks ? Cell(i64{*tooth.measures.cracks}) : Cell());
  i64 canals = 0;
  for (const Root& root : tooth.roots) canals += std::ssize(root.canals);
  row.emplace_back("roots", tooth.roots.empty() ? Cell() : std::ssize(tooth.roots));
  row.emplace_back("canals", tooth.roots.empty() ? Cell() : canals);
  row.insert(row.end(), {{"configuration", tooth.configuration.value_or("")},
                         {"vertucci", tooth.vertucci.value_or("")},
                         {"ahmed", tooth.ahmed.value_or("")},
                         {"certain", truth_cell(tooth.certain)},
                         {"not_measured", fmt::format("{}", fmt::join(tooth.not_measured, "; "))}});
}

void add_notes(Row& row, const std::string& message, const FileStamp& input, const std::string& corrected,
               const std::string& method) {
  row.insert(row.end(), {{"message", escaped_bytes(message)},
                         {"input", escaped_bytes(input.path)},
                         {"corrected", corrected},
                         {"method", method}});
}

/// Returns the columns of a scan that has these tissues and every measure.
Texts columns_of(RowKind kind, Anatomy anatomy, const Texts& tissues) {
  Sidecar sample;
  Measurements& measured = sample.record.measurements;
  measured.anatomy = anatomy;
  for (const std::string& tissue : tissues) measured.tissues.emplace_back().name = tissue;
  if (anatomy == Anatomy::kTooth) {
    measured.teeth.emplace_back().tissues = measured.tissues;
    measured.teeth[0].roots.resize(1);
  } else {
    for (const Tissue& structure : brain::structure_names())
      measured.structures.emplace_back().name = structure.name;
  }
  std::vector<TableRow> rows = rows_of("", sample);
  if (anatomy == Anatomy::kTooth) add_change({}, false, rows);
  Texts columns;
  for (const TableRow& row : rows) {
    if (row.kind == kind) std::ranges::copy(std::views::keys(row.fields), std::back_inserter(columns));
  }
  return columns;
}

}  // namespace

std::optional<Place> parse_place(std::string_view text) {
  const Texts words = split(text, " ()to");
  if (words.size() != 6) return std::nullopt;
  Place place{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::optional<double> coordinate = parse_number(words[i]);
    if (!coordinate) return std::nullopt;
    place[i / 3][i % 3] = *coordinate;
  }
  return place;
}

std::string name_in_tables(const std::string& name) {
  return escaped_bytes(name.substr(name.rfind('/') + 1));
}

Texts key_columns(RowKind kind) {
  Texts columns{"name"};
  columns.insert(columns.end(), kNumberColumns.begin(),
                 kNumberColumns.begin() + kTables[kind].number_columns);
  return columns;
}

Texts own_columns(RowKind kind, const Texts& headings, const Texts& current) {
  if (kind == kStructureRow) return joined<std::string>({current, columns_of(kind, Anatomy::kBrain, {})});
  if (kind == kAtlasRow) {
    Texts columns = current.empty() ? Texts{"name", "status", kTables[kind].place_column} : current;
    // The regions of an earlier atlas are gpuseg's too.
    std::ranges::copy_if(headings, std::back_inserter(columns),
                         [](const std::string& heading) { return heading.ends_with(kRegionEnding); });
    return columns;
  }
  const Texts known = joined<std::string>({headings, current});
  const auto has = [&](const std::string& column) { return std::ranges::count(known, column) > 0; };
  // The tissues tell which anatomies a table has held, so a study of teeth may have a user's `total_mm3`.
  Texts of_teeth;
  bool has_teeth = kind != kScanRow;
  for (const Tissue& tissue : tooth_tissues()) {
    of_teeth.push_back(tissue.name);
    has_teeth |= has(tissue.name + "_mm3");
  }
  Texts of_brains;  // A model of the user's own may name any tissues.
  for (const std::string& column : known) {
    const std::string tissue = column.substr(0, column.rfind("_partial_mm3"));
    if (tissue != column && has(tissue + "_voxels")) of_brains.push_back(tissue);
  }
  for (const Tissue& tissue : brain_tissues()) {
    if (has(tissue.name + "_mm3")) of_brains.push_back(tissue.name);
  }
  return joined<std::string>({current, has_teeth ? columns_of(kind, Anatomy::kTooth, of_teeth) : Texts(),
                              of_brains.empty() ? Texts() : columns_of(kind, Anatomy::kBrain, of_brains)});
}

std::vector<TableRow> rows_of(const std::string& name, const Sidecar& sidecar) {
  const Measurements& measured = sidecar.record.measurements;
  const std::string status = sidecar.needs_check() ? "check" : "ok";
  Row scan = start_row(name, "status", status);
  add_tissues(scan, measured.tissues, measured.anatomy);
  if (measured.anatomy == Anatomy::kBrain) {
    for (const auto& [column, member] : kBrainFields)
      scan.emplace_back(column, cell_of(measured.brain.*member));
  } else {
    scan.emplace_back("teeth", std::ssize(measured.teeth));
    if (measured.teeth.size() == 1) add_tooth_measures(scan, measured.teeth[0]);
  }
  add_notes(scan, fmt::format("{}", fmt::join(sidecar.remarks(), "; ")), sidecar.input,
            sidecar.labels.corrected.empty() ? "no" : "yes", sidecar.method);
  add_bids_ids(scan, name);

  std::vector<TableRow> rows{{kScanRow, std::move(scan)}};
  const auto add_volumes = [&](RowKind kind, const auto& parts, std::string_view ending, auto volume) {
    if (parts.empty()) return;
    Row& row = rows.emplace_back(kind, start_row(name, "status", status)).fields;
    for (const auto& part : parts)
      row.emplace_back(std::string(part.name).append(ending), cell_of(part.*volume));
    row.emplace_back(kTables[kind].place_column, escaped_bytes(sidecar.input.path));
    add_bids_ids(row, name);
  };
  add_volumes(kStructureRow, measured.structures, "_mm3", &TissueVolume::volume_mm3);
  add_volumes(kAtlasRow, measured.atlas, kRegionEnding, &AtlasRegion::grey_mm3);
  for (i64 number = 1; const Tooth& tooth : measured.teeth) {
    const Row key = start_row(name, "tooth", number++);
    rows.push_back({kToothRow, key});
    add_tissues(rows.back().fields, tooth.tissues, Anatomy::kTooth);
    add_tooth_measures(rows.back().fields, tooth);
    rows.back().fields.emplace_back(kTables[kToothRow].place_column,
                                    place_text(tooth.bounding_box.first, tooth.bounding_box.last));
    for (Row& canal : canal_rows(key, tooth)) rows.push_back({kCanalRow, std::move(canal)});
  }
  return rows;
}

std::vector<TableRow> rows_of(const std::string& name, const Failure& failure) {
  Row row = start_row(name, "status", "failed");
  add_notes(row, failure.cause, failure.input, "", "");
  add_bids_ids(row, name);
  return {{kScanRow, std::move(row)}};
}

void add_change(const Change& change, bool is_stale, std::vector<TableRow>& rows) {
  const std::string status = is_stale ? "stale" : status_of(change);
  const std::string message =
      is_stale ? "the labels have changed since they were compared; run gpuseg change again"
               : escaped_bytes(fmt::format("{}{}", change.cause, fmt::join(change.warnings, "; ")));
  const std::string before = name_in_tables(change.before);
  Row& scan = rows.at(0).fields;
  scan.insert(scan.end(),
              {{"compared_with", before}, {"change_status", status}, {"change_message", message}});
  const auto add = [&](const CanalChange* canal, const ThirdChange& third) {
    const auto number = [&](int CanalChange::*member) {
      return canal != nullptr ? Cell(i64{canal->*member}) : Cell();
    };
    Row row = start_row(change.name, "before", before);
    row.insert(row.end(), {{"status", status},
                           {"tooth", canal != nullptr ? Cell(i64{1}) : Cell()},
                           {"root", number(&CanalChange::root)},
                           {"canal", number(&CanalChange::canal)},
                           {"third", third.third}});
    const ChangeMeasures measures = is_stale ? ChangeMeasures() : third.measures;
    for (const auto& [name, member] : kChangeFields) row.emplace_back(name, cell_of(measures.*member));
    const auto& [first, last] = third.centre_line_ends;
    row.insert(row.end(),
               {{"new_cracks", measures.new_cracks ? Cell(i64{*measures.new_cracks}) : Cell()},
                {"untouched_tolerance_mm", cell_of(change.untouched_tolerance_mm)},
                {"message", message},
                {kTables[kChangeRow].place_column, canal != nullptr ? place_text(first, last) : ""}});
    rows.push_back({kChangeRow, std::move(row)});
  };
  for (const CanalChange& canal : change.canals) {
    for (const ThirdChange& third : canal.thirds) add(&canal, third);
  }
  if (change.canals.empty()) add(nullptr, {});
}

}  // namespace gpuseg
