#include "host/labels/atlas.h"

#include "host/core/tissues.h"
#include "host/io/csv.h"
#include "host/io/file_names.h"

namespace gpuseg {
namespace {

/// Returns the name that a BIDS table gives to each number.
std::map<int, std::string> names_in(std::string table) {
  const auto rows = parse_csv(as_plain_lines(std::move(table)), '\t');
  if (rows.empty()) return {};
  const auto column = [&](std::string_view heading) {
    const auto found = std::ranges::find(
        rows[0], heading, [](const std::string& cell) { return lower_case(std::string(trimmed(cell))); });
    if (found == rows[0].end()) throw input_error("has a table with no column \"{}\" between tabs", heading);
    return static_cast<std::size_t>(found - rows[0].begin());
  };
  const std::size_t index = column("index");
  const std::size_t name = column("name");
  std::map<int, std::string> names;
  for (const auto& row : rows) {
    const std::optional<double> number =
        row.size() > max(index, name) ? parse_number(trimmed(row[index])) : std::nullopt;
    if (!number || std::abs(*number) > UINT16_MAX || trimmed(row[name]).empty()) continue;
    names[static_cast<int>(*number)] = escaped_bytes(trimmed(row[name]), "\t\n\"");
  }
  return names;
}

}  // namespace

RegionAtlas::RegionAtlas(ScanReader& map, std::string table) : grid_(map.header().geometry.grid()) {
  if (!map.header().geometry.is_placed()) throw input_error("states no orientation, so it lies in no space");
  if (voxel_count(grid_.size) > INT_MAX) throw input_error("has 2³¹ voxels or more, which is too many");
  std::vector<bool> is_used(UINT16_MAX + 1);
  for (int z = 0; z < grid_.size.z; ++z) {
    for (const float value : read_values(map, z, 1)) {
      const float label = std::isnan(value) ? 0 : value;
      if (label < 0 || label > UINT16_MAX || label != std::floor(label))
        throw input_error("holds the value {}, and regions must be whole numbers from 0 to 65,535", value);
      is_used[labels_.emplace_back(static_cast<u16>(label))] = true;
    }
  }
  const std::map<int, std::string> given = names_in(std::move(table));
  std::map<std::string, int> uses;
  for (int label = 1; label <= UINT16_MAX; ++label) {
    if (is_used[label])
      ++uses[lower_case(names_[label] = given.contains(label) ? given.at(label) : numbered_name(label))];
  }
  if (names_.empty() || names_.size() > kMaxRegions)
    throw input_error("has {} regions, and must have 1 to {}", names_.size(), kMaxRegions);
  for (auto& [label, name] : names_) {
    if (uses[lower_case(name)] > 1) name += fmt::format("#{}", label);
  }
}

std::filesystem::path RegionAtlas::table_beside(const std::filesystem::path& map) {
  const std::string stem = NameParts(map).stem;
  std::string without_resolution = stem;
  if (const std::size_t at = stem.find("_res-"); at != std::string::npos)
    without_resolution.erase(at, stem.find('_', at + 1) - at);
  for (const std::string& name : {stem, without_resolution}) {
    std::error_code error;
    if (const auto table = map.parent_path() / (name + ".tsv"); is_regular_file(table, error)) return table;
  }
  return {};
}

std::string RegionAtlas::table() const {
  std::string text = "index\tname\n";
  for (const auto& [label, name] : names_) text += fmt::format("{}\t{}\n", label, name);
  return text;
}

}  // namespace gpuseg
