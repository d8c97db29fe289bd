// Chooses among the series of a folder or an archive.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/position.h"

namespace gpuseg {

/// A scan's path, which may end in `#N` for its N-th series. A file that really has such a name comes first.
struct SeriesChoice {
  std::filesystem::path path;
  std::optional<std::size_t> number = {};  // from 1

  explicit SeriesChoice(const std::filesystem::path& given);
};

struct SeriesSummary {
  std::size_t slices;
  std::string description;
};

/// The index of the series to read: that of `number`, or else the only one beside which the others are mere
/// localizers or screenshots. Throws an InputError that lists them if there is none.
std::size_t choose_series(const std::vector<SeriesSummary>& series, std::optional<std::size_t> number);

}  // namespace gpuseg
