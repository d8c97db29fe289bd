#include "host/study/table_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/io/csv.h"
#include "host/io/output_file.h"
#include "host/study/row_matching.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

fs::path stand_in_for(fs::path table) { return table.replace_extension(".new.csv"); }

/// Returns a name without apostrophes, since spreadsheets add and remove those.
std::string group_name(std::string_view name) {
  std::string plain(trimmed(name));
  std::erase(plain, '\'');
  return plain;
}

/// Holds the lines that some scans have in a table, and the same lines split into cells.
struct IndexedRows {
  std::vector<const CsvLine*> lines;
  std::vector<SheetRow> rows;

  IndexedRows(const std::vector<const IndexedScan*>& scans, RowKind kind, const FolderIndex& index) {
    const auto columns = std::make_shared<const Texts>(index.columns[kind]);
    for (const IndexedScan* scan : scans) {
      for (const CsvLine& line : scan->lines) {
        if (line.kind != kind) continue;
        lines.push_back(&line);
        rows.push_back({columns, parse_csv(line.text, ',').at(0)});
      }
    }
  }
};

std::string users_text(const Texts& cells) {
  std::string text;
  for (const std::string& cell : cells) text += ',' + csv_users_cell(cell);
  return text;
}

/// Returns a row's line with only the cells that identify it, and those of the user.
std::string line_without_measures(const SavedRow& row, RowKind kind, const Texts& columns) {
  const Texts keys = key_columns(kind);
  Texts cells;
  for (const std::string& column : columns) {
    const bool identifies = std::ranges::count(keys, column) > 0 || column == kTables[kind].place_column;
    cells.emplace_back(identifies ? row.own[column] : "");
  }
  return users_text(cells).substr(1) + users_text(row.users) + "\r\n";
}

/// Returns whether a saved row has the tissues' volumes of the current one, or null if it has none.
std::optional<bool> has_same_volumes(const SheetRow& saved, const SheetRow& now) {
  constexpr double kRoundingMm3 = 0.5;  // A spreadsheet may save a volume without its decimals.
  std::optional<bool> same;
  for (const std::string& column : *saved.columns) {
    const std::optional<double> value = saved.number(column);
    if (value && (column.ends_with("_voxels") || now.has(column.substr(0, column.rfind("_mm3")) + "_voxels")))
      same = same.value_or(true) && std::abs(*value - now.number(column).value_or(NAN)) <= kRoundingMm3;
  }
  return same;
}

}  // namespace

TableFile::TableFile(const fs::path& folder, RowKind kind, FolderIndex& index, const FolderIndex& earlier,
                     const Session& session)
    : path_(folder / kTables[kind].file),
      kind_(kind),
      index_(index),
      earlier_(earlier),
      session_(session),
      columns_(index.columns[kind]) {
  // A table that has lost all its rows keeps its header, and one that never had rows is not written.
  if (columns_.empty() && fs::exists(path_)) columns_ = own_columns(kind, {}, {});
  for (;; path_ = stand_in_for(path_)) {
    try {
      read();
      return;
    } catch (const InputError& error) {
      session_.warning(fmt::format("{} is left as it is, and is out of date; the current table is {}. It {}",
                                   path_.string(), stand_in_for(path_).filename().string(), error.what()));
    }
  }
}

void TableFile::read() {
  groups_.clear();
  users_columns_.clear();
  stored_ = read_whole_file(path_);
  if (std::error_code error; fs::exists(path_, error) && fs::file_size(path_, error) != stored_.size())
    throw input_error("cannot be read");
  is_edited_ = !stored_.empty() && index_.ledger.state_of({path_.parent_path(), ""}, path_.filename()) !=
                                       Ledger::State::kAsWritten;
  const Texts& written = earlier_.columns[kind_];
  if (!is_edited_ && !written.empty() && stored_.starts_with(csv_header(written))) return;

  Sheet sheet = read_sheet(stored_, kind_, columns_);
  users_columns_ = std::move(sheet.users_columns);
  for (SavedRow& row : sheet.rows) groups_[group_name(row.own["name"])].saved.push_back(std::move(row));
  find_scans(index_, &Group::scans);
  find_scans(earlier_, &Group::earlier_scans);
  for (const auto& [name, group] : groups_) check(group);
}

void TableFile::find_scans(const FolderIndex& index, std::vector<const IndexedScan*> Group::*scans) {
  for (auto& [name, group] : groups_) (group.*scans).clear();
  for (const IndexedScan& scan : index.scans) {
    const auto group = groups_.find(group_name(name_in_tables(scan.name)));
    if (group != groups_.end() && !scan.lines.empty()) (group->second.*scans).push_back(&scan);
  }
}

void TableFile::check(const Group& group) const {
  for (const SavedRow& row : group.saved) {
    const std::string_view review = row.own["review"];
    if (!review.empty() && !ReviewMarks::is_review(lower_case(std::string(review))))
      throw input_error(
          "has \"{}\" as the review in row {}; type accepted or rejected, or use a column of your own",
          review, row.number);
    const bool has_work = !row.users.empty() || row.is_short;
    if (has_work && group.scans.empty() && group.earlier_scans.empty())
      throw input_error("names no scan of this folder in row {}; correct the name \"{}\", or remove the row",
                        row.number, row.own["name"]);
    const auto repeats = [&](const SavedRow& other) { return other.own.is_numbered_as(row.own); };
    if ((has_work || !review.empty()) && group.scans.size() == 1 &&
        std::ranges::count_if(group.saved, repeats) > 1)
      throw input_error("has another row for the same thing as row {}; join the two", row.number);
  }
}

bool TableFile::take_typed_marks(ReviewMarks& marks) {
  if (!is_edited_) return false;
  std::vector<ReviewMark> typed;
  const std::string time = ReviewMarks::time_of(path_);
  for (const auto& [name, group] : groups_) {
    for (const SavedRow& row : group.saved) {
      const std::string review = lower_case(std::string(row.own["review"]));
      if (!review.empty() && group.scans.empty() && group.earlier_scans.empty())
        session_.warning(
            fmt::format("The review of {} in {} is of no scan in this folder", name, path_.string()));
      if (review.empty() || group.scans.empty()) continue;
      const IndexedScan& scan = *group.scans[0];
      const IndexedScan* shown = earlier_.find(scan.name);
      const bool was_written =
          shown != nullptr ? shown->review == review : marks.has(scan.name, scan.labels, review);
      if (was_written || scan.review == review) continue;
      // A mark is for the labels that its row described, and lapses if they have changed since.
      const SheetRow now = IndexedRows({&scan}, kind_, index_).rows.at(0);
      if (group.scans.size() == 1 && (shown == nullptr || shown->labels == scan.labels) &&
          has_same_volumes(row.own, now).value_or(shown != nullptr || scan.labels.empty())) {
        typed.push_back({name_in_tables(scan.name), review, scan.labels, time});
      } else {
        session_.warning(fmt::format("The review of {} in {} has lapsed, since it was given to other labels",
                                     name, path_.string()));
      }
    }
  }
  if (!typed.empty()) marks.save(path_.parent_path(), typed);
  return !typed.empty();
}

std::map<const CsvLine*, std::string> TableFile::place_users_cells(std::string& waiting) {
  std::map<const CsvLine*, std::string> by_line;
  if (users_columns_.empty()) return by_line;
  find_scans(index_, &Group::scans);  // Typed marks may have renewed the index since the table was read.
  for (const auto& [name, group] : groups_) {
    const IndexedRows now(group.scans, kind_, index_);
    const IndexedRows earlier(is_edited_ ? group.earlier_scans : decltype(group.scans)(), kind_, earlier_);
    std::vector<SheetRow> saved;
    saved.reserve(group.saved.size());
    for (const SavedRow& row : group.saved) saved.push_back(row.own);
    const auto matches = match_rows(kind_, std::move(saved), earlier.rows, now.rows);
    const bool has_failed = now.rows.empty() && !group.scans.empty() && group.scans[0]->labels.empty();
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const SavedRow& row = group.saved[i];
      if (row.users.empty()) continue;
      if (const std::optional<std::size_t> match = matches[i]) {
        by_line[now.lines[*match]] = users_text(row.users);
      } else if (has_failed) {
        waiting += line_without_measures(row, kind_, columns_);
      } else {
        lost_rows_.push_back(row.number);
      }
    }
  }
  return by_line;
}

void TableFile::write() {
  if (columns_.empty()) return;
  std::string waiting;
  const std::map<const CsvLine*, std::string> users = place_users_cells(waiting);
  const std::string blanks(users_columns_.size(), ',');
  Texts headings = columns_;
  headings.insert(headings.end(), users_columns_.begin(), users_columns_.end());
  std::string text = csv_header(headings);
  text.reserve(2 * stored_.size());
  for (const IndexedScan& scan : index_.scans) {
    for (const CsvLine& line : scan.lines) {
      if (line.kind != kind_) continue;
      const auto found = users.find(&line);
      text.append(line.text).append(found != users.end() ? found->second : blanks).append("\r\n");
    }
  }
  text += waiting;

  const fs::path folder = path_.parent_path();
  if (!lost_rows_.empty()) index_.ledger.written.erase(path_.filename());
  if (const auto kept = index_.write(path_, text, true))
    session_.notice(
        fmt::format("{} is written anew with any columns that you added, and is kept as it was in {}",
                    path_.string(), kept->string()));
  std::ranges::sort(lost_rows_);
  if (!lost_rows_.empty())
    session_.warning(fmt::format(
        "Only the copy of {} in {} has your cells of row {}, whose subject is gone or uncertain",
        path_.filename().string(), (folder / kAsideFolder).string(), fmt::join(lost_rows_, ", ")));
  if (const fs::path stale = stand_in_for(path_); fs::is_regular_file(stale)) {
    session_.notice(fmt::format("{} is no longer needed, and has moved to {}", stale.string(),
                                copy_aside(folder, stale).string()));
    fs::remove(stale);
  }
}

}  // namespace gpuseg
