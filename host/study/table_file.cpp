#include "host/study/table_file.h"

#include <algorithm>
#include <span>

#include "host/io/csv.h"
#include "host/io/digest.h"
#include "host/io/output_file.h"
#include "host/study/result_folder.h"

namespace gpuseg {
namespace {

using Texts = std::vector<std::string>;

/// Appends a field to a row's key, without apostrophes, since spreadsheets add and remove those.
void add_to_key(std::string& key, std::string_view field) {
  std::ranges::remove_copy(field, std::back_inserter(key), '\'');
  key += '\0';
}

/// Returns the fields of the user's columns as CSV, each with a comma in front, by their row's key.
std::map<std::string, std::string> users_fields(const std::string& csv, const Texts& header,
                                                std::span<const std::string> key_columns,
                                                const std::vector<std::size_t>& users_columns) {
  std::map<std::string, std::string> by_key;
  if (users_columns.empty()) return by_key;
  for (Texts& row : parse_csv(csv)) {
    row.resize(header.size() + 1);  // The extra empty field stands for a key column that the file lacks.
    std::string key;
    std::string fields;
    for (const std::string& column : key_columns)
      add_to_key(key, row[std::ranges::find(header, column) - header.begin()]);
    for (const std::size_t place : users_columns) fields += ',' + csv_users_cell(row[place]);
    by_key.emplace(key, fields);
  }
  return by_key;
}

}  // namespace

CsvLine csv_line_of(const TableRow& row, const Texts& columns) {
  CsvLine line{row.kind, "", csv_text({columns, {row.fields}}).substr(csv_header(columns).size())};
  line.text.resize(line.text.find_last_not_of("\r\n") + 1);
  for (const auto& [column, value] : std::span(row.fields).first(kTables[row.kind].key_columns)) {
    const auto* text = std::get_if<std::string>(&value);
    add_to_key(line.key, text != nullptr ? *text : number_text(value));
  }
  return line;
}

TableFile::TableFile(const std::filesystem::path& folder, RowKind kind, FolderIndex& index)
    : path_(folder / kTables[kind].file) {
  WrittenTable& written = index.tables[kind];
  // A table that has lost all its rows keeps its header, and one that never had rows is not written.
  const Texts own = index.columns[kind].empty() ? written.columns : index.columns[kind];
  if (own.empty()) return;
  const std::string stored = read_whole_file(path_);
  const std::string stored_digest = digest_of_text(stored);
  const auto first_line = parse_csv(std::string_view(stored).substr(0, stored.find('\n')));
  const bool has_names = !first_line.empty() && std::ranges::count(first_line[0], "name") > 0;
  const Texts header = has_names ? first_line[0] : Texts();
  is_edited_ = !stored.empty() && std::ranges::count(written.digests, stored_digest) == 0;
  is_foreign_ = is_edited_ && written.digests.empty() && !has_names;

  Texts columns = own;
  std::vector<std::size_t> users_columns;
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (std::ranges::count(own, header[i]) + std::ranges::count(written.columns, header[i]) > 0) continue;
    users_columns.push_back(i);
    columns.push_back(header[i]);
  }
  const auto users =
      users_fields(stored, header, std::span(own).first(kTables[kind].key_columns), users_columns);
  const std::string blanks(users_columns.size(), ',');
  text_ = csv_header(columns);
  text_.reserve(2 * stored.size());
  for (const IndexedScan& scan : index.scans) {
    for (const CsvLine& line : scan.lines) {
      if (line.kind != kind) continue;
      const auto found = users.find(line.key);
      text_.append(line.text).append(found != users.end() ? found->second : blanks).append("\r\n");
    }
  }
  is_current_ = text_ == stored;
  if (is_foreign_) return;
  written = {own, {digest_of_text(text_)}};
  if (!is_edited_) written.digests.push_back(stored_digest);
}

std::optional<std::filesystem::path> TableFile::write(bool force) const {
  if (is_current_) return std::nullopt;
  refuse_to_replace(path_, force || !is_foreign_);
  OutputFile file(path_);
  file.write(text_.data(), text_.size());
  file.flush();
  const auto kept = is_edited_ ? std::optional(copy_aside(path_.parent_path(), path_)) : std::nullopt;
  file.commit();
  return kept;
}

}  // namespace gpuseg
