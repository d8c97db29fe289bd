#include "host/study/row_matching.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuseg {
namespace {

/// Rows are taken for different things if they differ by more than this share of their size.
constexpr double kMaxDifference = 0.1;
/// A pair is certain if every other pair with one of its rows differs this many times as much.
constexpr double kMinMargin = 2;

/// Returns how far both ends have moved, as a share of the distance between them. A correction may shorten a
/// tooth or a canal by any amount, but returns null unless one end has stayed.
std::optional<double> movement(const Place& before, const Place& now) {
  const auto apart = [](const Point& a, const Point& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  };
  const double size = std::max({apart(before[0], before[1]), apart(now[0], now[1]), 1e-6});
  const double first = apart(before[0], now[0]) / size;
  const double last = apart(before[1], now[1]) / size;
  return min(first, last) <= kMaxDifference ? std::optional(first + last) : std::nullopt;
}

/// Returns the mean relative difference of the measures that both rows have, or null if they share none. A
/// measure of 0 has no relative difference.
std::optional<double> change_of_measures(const SheetRow& before, const SheetRow& now) {
  double sum = 0;
  int count = 0;
  for (const std::string& column : *now.columns) {
    const std::optional<double> a = before.number(column);
    const std::optional<double> b = now.number(column);
    if (!a || !b || *a == 0 || *b == 0 || std::ranges::count(kNumberColumns, column) > 0) continue;
    sum += std::abs(*a - *b) / max(std::abs(*a), std::abs(*b));
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

std::optional<double> difference(RowKind kind, const SheetRow& before, const SheetRow& now) {
  const std::optional<Place> old_place = parse_place(before[kTables[kind].place_column]);
  const std::optional<Place> new_place = parse_place(now[kTables[kind].place_column]);
  if (old_place && new_place) return movement(*old_place, *new_place);
  const std::optional<double> change = change_of_measures(before, now);
  return change <= kMaxDifference ? change : std::nullopt;
}

/// Replaces a row that has no column of places by the earlier row that it was made from, if there is one.
void restore_place(RowKind kind, SheetRow& row, const std::vector<SheetRow>& earlier) {
  constexpr double kRounding = 0.002;  // A spreadsheet may save fewer digits than it read.
  if (row.has(kTables[kind].place_column)) return;
  const auto source = std::ranges::find_if(earlier, [&](const SheetRow& other) {
    return row.is_numbered_as(other) && change_of_measures(row, other).value_or(0) <= kRounding;
  });
  if (source != earlier.end()) row = *source;
}

struct RowPair {
  double difference;
  std::size_t saved, current;
};

}  // namespace

std::vector<std::optional<std::size_t>> match_rows(RowKind kind, std::vector<SheetRow> saved,
                                                   const std::vector<SheetRow>& earlier,
                                                   const std::vector<SheetRow>& current) {
  if (saved.size() == 1 && current.size() == 1 && saved[0].is_numbered_as(current[0])) return {0};
  const auto has_stayed = [column = kTables[kind].place_column](const SheetRow& before, const SheetRow& now) {
    return !now[column].empty() && before[column] == now[column];
  };
  std::vector<std::optional<std::size_t>> matches(saved.size());
  if (kind != kScanRow && std::ranges::equal(saved, current, has_stayed)) {
    std::iota(matches.begin(), matches.end(), std::size_t{0});
    return matches;
  }
  for (SheetRow& row : saved) restore_place(kind, row, earlier);
  constexpr double kTieBreak = 1e-9;  // Rows that are alike in all else keep their numbers.
  std::vector<RowPair> pairs;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    for (std::size_t j = 0; j < current.size(); ++j) {
      if (const std::optional<double> found = difference(kind, saved[i], current[j]))
        pairs.push_back({*found + (saved[i].is_numbered_as(current[j]) ? 0 : kTieBreak), i, j});
    }
  }
  const auto are_rivals = [](const RowPair& a, const RowPair& b) {
    return (a.saved == b.saved) != (a.current == b.current);
  };
  const auto is_certain = [&](const RowPair& pair) {
    return std::ranges::none_of(pairs, [&](const RowPair& other) {
      return are_rivals(pair, other) && other.difference <= kMinMargin * pair.difference;
    });
  };
  // Each certain pair takes its rows out of the others, which may make another pair certain.
  for (auto found = std::ranges::find_if(pairs, is_certain); found != pairs.end();
       found = std::ranges::find_if(pairs, is_certain)) {
    const RowPair pair = *found;
    matches[pair.saved] = pair.current;
    std::erase_if(pairs, [&](const RowPair& other) {
      return other.saved == pair.saved || other.current == pair.current;
    });
  }
  return matches;
}

}  // namespace gpuseg
