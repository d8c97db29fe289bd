#include "host/study/entries.h"

#include <set>

#include "host/study/bids.h"
#include "host/study/names.h"
#include "host/study/result_folder.h"

namespace gpuseg {

namespace fs = std::filesystem;

std::vector<Entry> list_entries(const Share& share, bool is_bids) {
  const std::map<std::string, Sidecar> sidecars = read_sidecars(share.folder);
  std::map<std::string, std::string> name_of_path;
  for (const auto& [name, sidecar] : sidecars) name_of_path.emplace(sidecar.input.path, name);

  std::vector<Entry> entries;
  std::vector<fs::path> places;
  std::vector<std::string> earlier_names;
  std::set<fs::path> seen;
  for (const fs::path& scan : is_bids ? bids_t1_scans(share.scans[0]) : share.scans) {
    FileStamp input = FileStamp::of(scan);
    if (!seen.insert(input.path).second) continue;
    places.emplace_back(input.path);
    input.path = as_stored(input.path);
    const auto found = name_of_path.find(input.path);
    earlier_names.push_back(found != name_of_path.end() ? fs::path(found->second).filename() : "");
    entries.push_back({scan, input});
  }
  const std::vector<std::string> names = result_names(places, earlier_names);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Entry& entry = entries[i];
    entry.name = is_bids ? (entry.scan.parent_path().lexically_relative(share.scans[0]) / names[i]).string()
                         : names[i];
    if (const auto found = sidecars.find(entry.name); found != sidecars.end()) entry.earlier = found->second;
  }
  return entries;
}

}  // namespace gpuseg
