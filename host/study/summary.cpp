#include "host/study/summary.h"

#include <fstream>

#include "host/io/csv.h"
#include "host/io/file_lock.h"
#include "host/report/page.h"
#include "host/study/result_folder.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Rows that need not have the same columns.
class Table {
 public:
  /// `start` has the first columns.
  void add(Json start, const Json& record, const Json& end = Json::object()) {
    const auto put = [&](std::size_t group, const std::string& column, const Json& value) {
      if (std::count(groups_[group].begin(), groups_[group].end(), column) == 0)
        groups_[group].push_back(column);
      start[column] = value;
    };
    for (const auto& cell : start.items()) put(0, cell.key(), cell.value());
    const auto put_tissues = [&](std::size_t group, const char* name, const char* heading) {
      const Json tissues = field(record, "/tissues");
      for (const auto& tissue : tissues.items()) {
        if (tissue.value().contains(name)) put(group, tissue.key() + heading, tissue.value()[name]);
      }
    };
    put_tissues(1, "volume_mm3", "_mm3");
    put_tissues(2, "voxels", "_voxels");
    put_tissues(3, "partial_volume_mm3", "_partial_mm3");
    if (record.contains("teeth")) put(4, "teeth", record["teeth"].size());
    const Json measures = field(record, "/measures");
    for (const auto& measure : measures.items()) {
      if (!measure.key().ends_with("_voxel")) put(4, measure.key(), measure.value());
    }
    for (const auto& cell : end.items()) put(5, cell.key(), cell.value());
    rows_.push_back(std::move(start));
  }

  [[nodiscard]] const Json& rows() const { return rows_; }
  [[nodiscard]] std::vector<std::string> columns() const {
    std::vector<std::string> all;
    for (const auto& group : groups_) all.insert(all.end(), group.begin(), group.end());
    return all;
  }

 private:
  std::array<std::vector<std::string>, 6> groups_;  // of columns, which stay together
  Json rows_ = Json::array();
};

std::string message_of(const Json& record) {
  std::string message;
  for (const Json& line : field(record, record.contains("tissues") ? "/warnings" : "/cause"))
    message += (message.empty() ? "" : "; ") + (line.is_string() ? line.get<std::string>() : "");
  return message;
}

/// gpuseg's own file is known by how it begins: as `text` does, up to `mark`.
void replace_own(const fs::path& path, const std::string& text, std::string_view mark, bool force) {
  std::string start(text.find(mark) + mark.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  refuse_to_replace(path, force || text.starts_with(start));
  write_text_file(path, text);
}

}  // namespace

void write_summary(const fs::path& folder, bool force) {
  const FileLock lock(folder / ".gpuseg.lock");
  std::map<std::string, Json> records = read_records(folder, kSidecar);
  std::erase_if(records, [](const auto& record) {
    return !field(record.second, "/tissues").is_object();  // another program's
  });
  records.merge(read_records(folder, kFailure));
  if (records.empty()) return;

  Table scans;
  Table teeth;
  for (const auto& [path, record] : records) {
    const std::string name = fs::path(path).filename();
    scans.add({{"name", name}, {"status", record.contains("tissues") ? "ok" : "failed"}}, record,
              {{"message", message_of(record)}, {"input", field(record, "/input/path")}});
    for (int number = 1; const Json& tooth : field(record, "/teeth")) {
      teeth.add({{"name", name}, {"tooth", number++}}, tooth);
    }
  }
  replace_own(folder / "volumes.csv", csv_text(scans.columns(), scans.rows()), "status", force);
  if (!teeth.rows().empty())
    replace_own(folder / "teeth.csv", csv_text(teeth.columns(), teeth.rows()), "tooth", force);
  replace_own(folder / "index.html", report::page(scans.columns(), scans.rows(), records), "gpuseg", force);
}

}  // namespace gpuseg
