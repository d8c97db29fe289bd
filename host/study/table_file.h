// Writes one of a result folder's tables as CSV, and keeps the columns that users have added to it.
#pragma once

#include "host/study/folder_index.h"

namespace gpuseg {

/// Formats a row as a line of the table that has these columns.
CsvLine csv_line_of(const TableRow& row, const std::vector<std::string>& columns);

class TableFile {
 public:
  /// Composes the table from the index's lines of this kind and the user's columns in the stored file, and
  /// notes the new text in the index. Nothing is written yet.
  TableFile(const std::filesystem::path& folder, RowKind kind, FolderIndex& index);

  /// Writes the table. If a user changed the stored file, it is copied aside first, and the copy's path is
  /// returned. Throws OutputError if the stored file is not a table of gpuseg's, unless `force` is set.
  [[nodiscard]] std::optional<std::filesystem::path> write(bool force) const;

 private:
  std::filesystem::path path_;
  std::string text_;
  bool is_edited_ = false, is_foreign_ = false, is_current_ = true;
};

}  // namespace gpuseg
