#include "host/study/study.h"

#include <iconv.h>

#include <set>

#include "host/core/error.h"
#include "host/core/text.h"
#include "host/io/input_file.h"
#include "host/study/bids.h"
#include "host/study/names.h"
#include "host/study/result_folder.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::string utf8_of_utf16(std::string text) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  std::string out(2 * text.size(), ' ');
  char* from = text.data();
  char* to = out.data();
  std::size_t left = text.size();
  std::size_t room = out.size();
  iconv(converter.get(), &from, &left, &to, &room);
  if (left != 0) throw input_error("is damaged UTF-16 text; save it as UTF-8");
  return out.substr(0, out.size() - room);
}

/// The first reading of a line that exists, or else the line as it is.
fs::path listed_path(std::string_view line, const fs::path& beside) {
  std::string slashed(line);
  std::replace(slashed.begin(), slashed.end(), '\\', '/');
  for (const fs::path& path : {fs::path(line), fs::path(slashed), beside / line, beside / slashed}) {
    if (std::error_code error; fs::exists(path, error)) return path;
  }
  return line;
}

}  // namespace

Study::Study(const std::vector<fs::path>& paths, const fs::path& results, bool find_bids) {
  is_bids = find_bids && std::any_of(paths.begin(), paths.end(), is_bids_dataset);
  if (is_bids && paths.size() > 1) throw input_error("a BIDS dataset must be the only input of its call");
  const std::map<std::string, Json> sidecars = read_records(results, kSidecar);
  std::map<Json, std::string> name_of_path;
  for (const auto& [name, sidecar] : sidecars) {
    if (const Json::json_pointer path("/input/path"); sidecar.contains(path))
      name_of_path.emplace(sidecar[path], name);
  }

  std::vector<fs::path> places;
  std::vector<std::string> earlier;
  std::set<fs::path> seen;
  for (const fs::path& scan : is_bids ? bids_t1_scans(paths[0]) : paths) {
    if (!seen.insert(settled_path(scan)).second) continue;
    entries.push_back({scan, as_stored(input_json(scan)), {}, {}});
    places.push_back(settled_path(scan));
    const auto found = name_of_path.find(entries.back().input["path"]);
    earlier.push_back(found != name_of_path.end() ? fs::path(found->second).filename() : "");
  }
  const std::vector<std::string> names = result_names(places, earlier);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Entry& entry = entries[i];
    entry.name =
        is_bids ? (entry.scan.parent_path().lexically_relative(paths[0]) / names[i]).string() : names[i];
    if (const auto found = sidecars.find(entry.name); found != sidecars.end()) entry.earlier = found->second;
  }
}

std::vector<fs::path> read_scan_list(const fs::path& file) {
  constexpr std::size_t kMaxBytes = 64 << 20;
  std::string text = InputFile(file, Compression::kNone).read_text(kMaxBytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = utf8_of_utf16(text);
  if (text.size() == kMaxBytes || text.find('\0') != std::string::npos)
    throw input_error("is not a list of paths in text of under 64 MiB");
  std::vector<fs::path> paths;
  for (const std::string& word :
       words_of(std::string_view(text).substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0), "\r\n")) {
    std::string_view line = trimmed(word);
    if (line.size() > 1 && line.starts_with('"') && line.ends_with('"'))
      line = line.substr(1, line.size() - 2);
    if (!line.empty()) paths.push_back(listed_path(line, file.parent_path()));
  }
  if (paths.empty()) throw input_error("lists no scans");
  return paths;
}

}  // namespace gpuseg
