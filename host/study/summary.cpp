#include "host/study/summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "host/io/csv.h"
#include "host/io/file_lock.h"
#include "host/io/output_file.h"
#include "host/measure/plausibility.h"
#include "host/report/page.h"
#include "host/study/result_folder.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Builds a table from rows that need not have the same columns. Columns of one group stay together, in the
/// order in which they first appear.
class TableBuilder {
 public:
  enum Group : u8 { kIdentity, kVolumes, kVoxels, kPartialVolumes, kMeasures, kNotes, kGroups };

  void start_row(const std::string& name) {
    rows_.emplace_back();
    put(kIdentity, "name", fs::path(name).filename().string());
  }
  void put(Group group, const std::string& column, Cell cell) {
    if (std::ranges::count(columns_[group], column) == 0) columns_[group].push_back(column);
    rows_.back().emplace_back(column, std::move(cell));
  }
  void put_tissues(const std::vector<TissueVolume>& tissues, Anatomy anatomy) {
    for (const TissueVolume& tissue : tissues)
      put(kVolumes, tissue.name + "_mm3", cell_of(tissue.volume_mm3));
    for (const TissueVolume& tissue : tissues) put(kVoxels, tissue.name + "_voxels", tissue.voxels);
    if (anatomy == Anatomy::kTooth) return;
    for (const TissueVolume& tissue : tissues)
      put(kPartialVolumes, tissue.name + "_partial_mm3", cell_of(tissue.partial_volume_mm3));
  }
  void put_measures(const auto& measures, const auto& fields) {
    for (const auto& [name, member] : fields) put(kMeasures, name, cell_of(measures.*member));
  }

  [[nodiscard]] Table finish() && {
    Table table{{}, std::move(rows_)};
    for (const auto& group : columns_) table.columns.insert(table.columns.end(), group.begin(), group.end());
    return table;
  }

 private:
  std::array<std::vector<std::string>, kGroups> columns_;
  std::vector<Row> rows_;
};

void put_measurements(TableBuilder& table, const Measurements& measured) {
  table.put_tissues(measured.tissues, measured.anatomy);
  if (measured.anatomy == Anatomy::kBrain) return table.put_measures(measured.brain, kBrainFields);
  table.put(TableBuilder::kMeasures, "teeth", std::ssize(measured.teeth));
  if (measured.teeth.size() == 1) table.put_measures(measured.teeth[0].measures, kToothFields);
}

Table tooth_table(const std::map<std::string, Sidecar>& sidecars) {
  TableBuilder table;
  for (const auto& [name, sidecar] : sidecars) {
    for (i64 number = 1; const Tooth& tooth : sidecar.record.measurements.teeth) {
      table.start_row(name);
      table.put(TableBuilder::kIdentity, "tooth", number++);
      table.put_tissues(tooth.tissues, Anatomy::kTooth);
      table.put_measures(tooth.measures, kToothFields);
    }
  }
  return std::move(table).finish();
}

/// Replaces a file only if gpuseg wrote it, which shows in its beginning: that is as `text`'s, up to `mark`.
void replace_own(const fs::path& path, const std::string& text, std::string_view mark, bool force) {
  std::string start(text.find(mark) + mark.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  refuse_to_replace(path, force || text.starts_with(start));
  write_text_file(path, text);
}

}  // namespace

void write_summary(const fs::path& folder, bool force) {
  const FileLock lock(folder / ".gpuseg.lock");
  const std::map<std::string, Sidecar> sidecars = read_sidecars(folder);
  const std::map<std::string, Failure> failures = read_failures(folder);
  std::set<std::string> names;
  for (const auto& [name, sidecar] : sidecars) names.insert(name);
  for (const auto& [name, failure] : failures) names.insert(name);
  if (names.empty()) return;

  TableBuilder builder;
  std::vector<report::PageScan> scans;
  for (const std::string& name : names) {
    const Sidecar* sidecar = sidecars.contains(name) ? &sidecars.at(name) : nullptr;
    builder.start_row(name);
    builder.put(TableBuilder::kIdentity, "status",
                sidecar != nullptr ? status_of(sidecar->record) : "failed");
    if (sidecar != nullptr) put_measurements(builder, sidecar->record.measurements);
    builder.put(TableBuilder::kNotes, "message",
                sidecar != nullptr ? fmt::format("{}", fmt::join(sidecar->record.warnings, "; "))
                                   : failures.at(name).cause);
    builder.put(TableBuilder::kNotes, "input",
                (sidecar != nullptr ? sidecar->input : failures.at(name).input).path);
    scans.push_back(sidecar != nullptr ? report::PageScan{name, &sidecar->record, sidecar->preview}
                                       : report::PageScan{name, nullptr, {}});
  }
  const Table table = std::move(builder).finish();
  replace_own(folder / "volumes.csv", csv_text(table), "status", force);
  if (const Table teeth = tooth_table(sidecars); !teeth.rows.empty())
    replace_own(folder / "teeth.csv", csv_text(teeth), "tooth", force);
  replace_own(folder / "index.html", report::page(table, scans), "gpuseg", force);
}

}  // namespace gpuseg
