// Chooses among the series of a folder or an archive.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/position.h"

namespace gpuseg {

/// Splits a scan's path from a final `#N`, which names its N-th series, unless a file really has that name.
struct SeriesChoice {
  std::filesystem::path path;
  std::optional<std::size_t> number = {};  // Series are numbered from 1.

  explicit SeriesChoice(const std::filesystem::path& given);
};

struct SeriesSummary {
  std::size_t slices;
  std::string description;
};

/// Returns the index of series `number`, or else of the only series beside which the others are localizers or
/// screenshots. If there is none, it throws an InputError that lists them all.
std::size_t choose_series(const std::vector<SeriesSummary>& series, std::optional<std::size_t> number);

}  // namespace gpuseg
