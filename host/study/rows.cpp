#include "host/study/rows.h"

#include <fmt/ranges.h>

#include "host/core/text.h"
#include "host/measure/canal_tables.h"

namespace gpuseg {
namespace {

Row start_row(const std::string& name, const char* column, Cell value) {
  return {{"name", escaped_bytes(std::filesystem::path(name).filename().native())},
          {column, std::move(value)}};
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
  i64 canals = 0;
  for (const Root& root : tooth.roots) canals += std::ssize(root.canals);
  row.emplace_back("roots", tooth.roots.empty() ? Cell() : std::ssize(tooth.roots));
  row.emplace_back("canals", tooth.roots.empty() ? Cell() : canals);
}

void add_notes(Row& row, const std::string& message, const FileStamp& input, const std::string& corrected,
               const std::string& method) {
  row.insert(row.end(), {{"message", escaped_bytes(message)},
                         {"input", escaped_bytes(input.path)},
                         {"corrected", corrected},
                         {"method", method}});
}

}  // namespace

std::vector<TableRow> rows_of(const std::string& name, const Sidecar& sidecar) {
  const Measurements& measured = sidecar.record.measurements;
  Row scan = start_row(name, "status", sidecar.needs_check() ? "check" : "ok");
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

  std::vector<TableRow> rows{{kScanRow, std::move(scan)}};
  for (i64 number = 1; const Tooth& tooth : measured.teeth) {
    const Row key = start_row(name, "tooth", number++);
    rows.push_back({kToothRow, key});
    add_tissues(rows.back().fields, tooth.tissues, Anatomy::kTooth);
    add_tooth_measures(rows.back().fields, tooth);
    for (Row& canal : root_canal_rows(tooth)) {
      canal.insert(canal.begin(), key.begin(), key.end());
      rows.push_back({kCanalRow, std::move(canal)});
    }
  }
  return rows;
}

std::vector<TableRow> rows_of(const std::string& name, const Failure& failure) {
  Row row = start_row(name, "status", "failed");
  add_notes(row, failure.cause, failure.input, "", "");
  return {{kScanRow, std::move(row)}};
}

}  // namespace gpuseg
