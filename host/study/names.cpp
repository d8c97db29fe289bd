#include "host/study/names.h"

#include <algorithm>
#include <map>
#include <utility>

#include "host/io/file_names.h"
#include "host/io/series_choice.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Removes leading dots, so that results are not hidden files, and escapes bytes that are not UTF-8.
std::string visible(std::string name) { return escaped_bytes(name.erase(0, name.find_first_not_of('.'))); }

std::string plain_name(const fs::path& scan) {
  if (const SeriesChoice choice(scan); choice.number)
    return plain_name(choice.path) + "_series-" + std::to_string(*choice.number);
  if (is_dicom_directory(scan)) return plain_name(scan.parent_path());
  std::error_code error;
  std::string name = fs::is_directory(scan, error) ? scan.filename().string() : NameParts(scan).stem;
  if (const std::string_view suffix = "_T1w"; name.ends_with(suffix))
    name.resize(name.size() - suffix.size());
  name = visible(name);
  return name.empty() ? "scan" : name;
}

}  // namespace

void ResultName::lengthen() {
  if (parents.has_filename()) {
    text = visible(parents.filename().string() + '_' + text);
    parents = parents.parent_path();
    return;
  }
  if (number > 1) text.resize(text.rfind('_'));
  text += '_' + std::to_string(++number);
}

std::vector<ResultName> result_names(const std::vector<fs::path>& scans) {
  std::vector<ResultName> names;
  names.reserve(scans.size());
  for (const fs::path& scan : scans) names.push_back({plain_name(scan), scan.parent_path()});
  for (bool changed = true; std::exchange(changed, false);) {
    std::map<std::string, std::vector<ResultName*>> sharers;  // Some file systems ignore letter case.
    for (ResultName& name : names) sharers[lower_case(name.text)].push_back(&name);
    for (const auto& [text, group] : sharers) {
      if (group.size() == 1) continue;
      // Scans in one folder, such as a.nii and a.nii.gz, can only be told apart by numbers.
      const bool same_folder =
          std::ranges::count(group, group[0]->parents, &ResultName::parents) == std::ssize(group);
      for (int place = 1; ResultName * name : group) {
        if (same_folder || !name->parents.has_filename()) {
          name->text += '_' + std::to_string(place);
        } else {
          name->lengthen();
        }
        ++place;
      }
      changed = true;
    }
  }
  return names;
}

}  // namespace gpuseg
