// Finds which of a scan's rows in a saved table describes which of its teeth or canals now. Their numbers
// cannot tell, since teeth, roots and canals are numbered by size, which a correction changes.
#pragma once

#include "host/study/sheet.h"

namespace gpuseg {

/// Returns the index in `current` of each saved row's tooth or canal, or null if it is gone or uncertain.
/// Rows are compared by their places. A saved row that lacks its place takes it from the `earlier` rows,
/// which the last run wrote, or else is compared by its measures.
std::vector<std::optional<std::size_t>> match_rows(RowKind kind, std::vector<SheetRow> saved,
                                                   const std::vector<SheetRow>& earlier,
                                                   const std::vector<SheetRow>& current);

}  // namespace gpuseg
