#include "host/study/names.h"

#include <algorithm>
#include <map>

#include "host/io/file_names.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::string plain_name(const fs::path& scan) {
  std::error_code error;
  std::string name = fs::is_directory(scan, error) ? scan.filename().string() : NameParts(scan).stem;
  if (const std::string_view suffix = "_T1w"; name.ends_with(suffix))
    name.resize(name.size() - suffix.size());
  name.erase(0, name.find_first_not_of('.'));  // results must not be hidden
  return name.empty() ? "scan" : name;
}

/// Changes the names that are shared, but for those with an `earlier` one. `folders` holds whose name goes in
/// front next.
void tell_apart(std::vector<std::string>& names, std::vector<fs::path>& folders,
                const std::vector<std::string>& earlier) {
  for (bool changed = true; changed;) {
    changed = false;
    std::map<std::string, std::vector<std::size_t>> sharers;  // some file systems ignore letter case
    for (std::size_t i = 0; i < names.size(); ++i) sharers[lower_case(names[i])].push_back(i);
    for (const auto& [name, group] : sharers) {
      const bool same_folder = std::all_of(group.begin(), group.end(), [&, first = group[0]](std::size_t i) {
        return folders[i] == folders[first];
      });
      for (std::size_t place = 0; group.size() > 1 && place < group.size(); ++place) {
        const std::size_t i = group[place];
        if (!earlier[i].empty()) continue;
        // No parent can tell a.nii from a.nii.gz, so those are numbered.
        names[i] = same_folder || !folders[i].has_filename()
                       ? names[i] + '_' + std::to_string(place + 1)
                       : folders[i].filename().string() + '_' + names[i];
        names[i].erase(0, names[i].find_first_not_of('.'));
        if (!same_folder) folders[i] = folders[i].parent_path();
        changed = true;
      }
    }
  }
}

}  // namespace

std::vector<std::string> result_names(const std::vector<fs::path>& scans,
                                      const std::vector<std::string>& earlier) {
  std::vector<std::string> names;
  std::vector<fs::path> folders;
  for (const fs::path& scan : scans) {
    names.push_back(plain_name(scan));
    folders.push_back(scan.parent_path());
  }
  // First as if the folder were empty, so that a name does not depend on how far another shard has come.
  tell_apart(names, folders, std::vector<std::string>(scans.size()));
  for (std::size_t i = 0; i < scans.size(); ++i) names[i] = earlier[i].empty() ? names[i] : earlier[i];
  tell_apart(names, folders, earlier);
  return names;
}

}  // namespace gpuseg
