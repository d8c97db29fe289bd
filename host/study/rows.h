// Makes a scan's rows for the tables of a result folder.
#pragma once

#include "host/core/table.h"
#include "host/study/sidecar.h"

namespace gpuseg {

/// A row describes a scan, a tooth or a canal. Each kind of row has a table of its own.
enum RowKind : u8 { kScanRow, kToothRow, kCanalRow, kRowKinds };

struct TableSpec {
  const char* file;
  std::size_t key_columns;  // This many leading columns identify a row.
};
inline constexpr std::array<TableSpec, kRowKinds> kTables{
    {{"volumes.csv", 1}, {"teeth.csv", 2}, {"canals.csv", 4}}};

struct TableRow {
  RowKind kind;
  Row fields;
};

/// Returns the scan's own row first, and then a row for each of its teeth and canals.
std::vector<TableRow> rows_of(const std::string& name, const Sidecar& sidecar);
std::vector<TableRow> rows_of(const std::string& name, const Failure& failure);

}  // namespace gpuseg
