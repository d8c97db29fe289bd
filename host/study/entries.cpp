#include "host/study/entries.h"

#include <set>

#include "host/io/scan_reader.h"
#include "host/study/bids.h"
#include "host/study/result_folder.h"

namespace gpuseg {

namespace fs = std::filesystem;

namespace {

/// Returns whether a path is a folder of results and no scan, as a wildcard over a study's folders may name.
/// Results may also lie in their scan's own folder, which then remains a scan.
bool is_result_folder(const fs::path& place, bool is_output) {
  std::error_code error;
  if (!is_output && !fs::exists(place / "index.html", error)) return false;
  const FolderListing listing(place);
  const auto is_hidden = [](const fs::path& file) { return file.filename().native().starts_with('.'); };
  if (listing.scans.empty())
    return std::ranges::all_of(fs::directory_iterator(place, error), is_hidden) && !error;
  const auto is_of_this_folder = [&](const FolderListing::Scan& scan) {
    // The name saves reading every sidecar of a large study.
    if (listing.scans.size() > 1 && scan.name.find(place.filename()) == std::string::npos) return false;
    const ScanFiles files{place, scan.name};
    const std::optional<Sidecar> sidecar = Sidecar::read(files.sidecar());
    if (!sidecar && listing.scans.size() > 1) return false;
    const FileStamp input = sidecar ? sidecar->input : Failure::read(files.failure()).input;
    return input.relative == "." || input.path == place;
  };
  return std::ranges::none_of(listing.scans, is_of_this_folder);
}

}  // namespace

Entries list_entries(const Share& share, bool reads_bids) {
  const bool has_dataset = reads_bids && std::ranges::any_of(share.scans, is_bids_dataset);
  if (has_dataset && share.scans.size() > 1)
    throw input_error("a BIDS dataset must be the only input of its call");
  if (!has_dataset && !share.participants.empty())
    throw SettingError("participants", "it needs a BIDS dataset, with its dataset_description.json");
  Entries found{{}, reads_bids && is_own_derivative(share.folder)};
  const fs::path folder = resolved_path(share.folder / ".");
  std::vector<fs::path> places;
  std::set<fs::path> seen;
  for (const fs::path& given : without_repeated_series(share.scans)) {
    const bool expands = has_dataset || (reads_bids && is_bids_subject(given));
    found.is_bids |= expands;
    for (const fs::path& scan : expands ? bids_t1_scans(given, share.participants) : std::vector{given}) {
      const fs::path place = resolved_path(scan);
      if (!seen.insert(place).second) continue;
      if (is_own_file(folder, place) || is_result_folder(place, place == folder)) {
        ++found.own_files;
        continue;
      }
      places.push_back(place);
      found.entries.push_back({scan, {.path = place, .relative = place.lexically_relative(folder)}});
    }
  }
  if (found.entries.empty() && found.own_files > 0)
    throw input_error("{}: is one of the results in {}, and no scan", share.scans[0].string(),
                      share.folder.string());
  const std::vector<ResultName> names = result_names(places);
  for (std::size_t i = 0; i < names.size(); ++i) {
    Entry& entry = found.entries[i];
    const std::optional<std::string> in_dataset = found.is_bids ? bids_name(entry.scan) : std::nullopt;
    entry.name = in_dataset ? ResultName{*in_dataset, {}} : names[i];
    entry.is_named_by_bids = in_dataset.has_value();
  }
  return found;
}

}  // namespace gpuseg
