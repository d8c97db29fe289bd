// Writes one of a result folder's tables as CSV, and keeps what users have added to it.
#pragma once

#include "gpuseg/settings.h"
#include "host/study/folder_index.h"
#include "host/study/review_marks.h"
#include "host/study/sheet.h"

namespace gpuseg {

class TableFile {
 public:
  /// Reads the stored table. One that is not understood whole is left as it is, with a warning, and
  /// NAME.new.csv takes its place. `earlier` is the index as the last run left it, and may be empty. The
  /// session must have its `notice` and `warning`.
  TableFile(const std::filesystem::path& folder, RowKind kind, FolderIndex& index, const FolderIndex& earlier,
            const Session& session);

  /// Adds the marks that were typed into the column `review` to `marks`, and returns whether there were any.
  bool take_typed_marks(ReviewMarks& marks);
  /// Writes the index's rows with the user's cells. The stored table is
  /// kept aside first if a user changed it, or if any of the user's cells has lost its row.
  void write();

 private:
  /// Holds the rows of one name in the stored table, and the scans of that name in both indexes.
  struct Group {
    std::vector<SavedRow> saved;
    std::vector<const IndexedScan*> scans, earlier_scans;
  };

  void read();
  void find_scans(const FolderIndex& index, std::vector<const IndexedScan*> Group::*scans);
  void check(const Group& group) const;
  /// Returns the user's cells as CSV, by the line that they belong to. A scan that has failed gets lines in
  /// `waiting`, which hold the cells of its teeth or canals until it is measured again.
  std::map<const CsvLine*, std::string> place_users_cells(std::string& waiting);

  std::filesystem::path path_;
  RowKind kind_;
  FolderIndex& index_;
  const FolderIndex& earlier_;
  const Session& session_;
  std::string stored_;
  bool is_edited_ = false;
  Texts columns_, users_columns_;
  std::map<std::string, Group> groups_;
  std::vector<std::size_t> lost_rows_;  // The user's cells in these rows belong to no row any more.
};

}  // namespace gpuseg
