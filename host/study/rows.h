// Makes a scan's rows for the tables of a result folder.
#pragma once

#include "host/core/table.h"
#include "host/study/pair_record.h"
#include "host/study/sidecar.h"

namespace gpuseg {

/// A row describes a scan, a tooth, a canal, the change in a third of a canal, a brain's structures, or its
/// regions in an atlas. Each kind of row has a table of its own.
enum RowKind : u8 { kScanRow, kToothRow, kCanalRow, kChangeRow, kStructureRow, kAtlasRow, kRowKinds };

using Texts = std::vector<std::string>;

struct TableSpec {
  const char* file;
  std::size_t number_columns;  // The name and this many of kNumberColumns identify a row.
  const char* place_column;    // This column says where the row's tooth or canal lies.
};
inline constexpr std::array<TableSpec, kRowKinds> kTables{{{"volumes.csv", 0, "input"},
                                                           {"teeth.csv", 1, "bounding_box"},
                                                           {"canals.csv", 3, "centre_line_ends"},
                                                           {"changes.csv", 4, "centre_line_ends"},
                                                           {"structures.csv", 0, "input"},
                                                           {"atlas.csv", 0, "input"}}};
inline constexpr std::array<const char*, 4> kNumberColumns{"tooth", "root", "canal", "third"};

/// A place is two points: the opposite corners of a tooth's box, or the ends of a canal's centre line.
using Place = std::array<Point, 2>;
/// Reads a cell of a table's `place_column`. Returns null if it holds no place.
std::optional<Place> parse_place(std::string_view text);

/// Returns a scan's name without its folders, as UTF-8.
std::string name_in_tables(const std::string& name);
/// Returns the columns that identify a row.
Texts key_columns(RowKind kind);
/// Returns the columns that gpuseg may have written into a table with these headings. Beside the `current`
/// ones, they include measures that no scan has any more.
Texts own_columns(RowKind kind, const Texts& headings, const Texts& current);

struct TableRow {
  RowKind kind;
  Row fields;
};

/// Returns the scan's own row first, and then a row for each of its teeth and canals.
std::vector<TableRow> rows_of(const std::string& name, const Sidecar& sidecar);
std::vector<TableRow> rows_of(const std::string& name, const Failure& failure);
/// Adds a pair to its later scan's rows. A pair is stale if the labels have changed since, and then has no
/// measures.
void add_change(const Change& change, bool is_stale, std::vector<TableRow>& rows);

}  // namespace gpuseg
