#include "host/study/result_folder.h"

#include <dirent.h>

#include <algorithm>

#include "host/study/rows.h"

namespace gpuseg {

namespace fs = std::filesystem;

namespace {

/// Each pair holds a scan's name and the index of one of its files' endings in FolderListing::kWatched.
using Found = std::vector<std::pair<std::string, std::size_t>>;

/// Lists a folder with readdir, since std::filesystem takes several times as long on a large study.
void list_files(const fs::path& folder, const std::string& within, int depth, FolderListing& listing,
                Found& found) {
  constexpr int kMaxDepth = 3;  // BIDS has folders for the subject, the session and the data type.
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir((folder / within).c_str()), closedir);
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr) {  // NOLINT(concurrency-mt-unsafe)
    const std::string_view name = static_cast<const char*>(entry->d_name);
    const auto& endings = FolderListing::kWatched;
    const auto* ending =
        std::ranges::find_if(endings, [&](std::string_view text) { return name.ends_with(text); });
    if (name.starts_with('.')) {
      listing.hidden_files.push_back(folder / within / name);
    } else if (ending != endings.end()) {
      found.emplace_back(std::string(within).append(name.substr(0, name.size() - strlen(*ending))),
                         ending - endings.begin());
    } else if (depth == 0 && name.starts_with("review") && name.ends_with(".json")) {
      listing.review_files.push_back(folder / name);
    } else if (entry->d_type != DT_REG && (depth == 0 ? name.starts_with("sub-") : depth < kMaxDepth)) {
      list_files(folder, std::string(within).append(name) + '/', depth + 1, listing, found);
    }
  }
}

}  // namespace

FolderListing::FolderListing(const fs::path& folder) {
  Found found;
  list_files(folder, "", 0, *this, found);
  Found for_fmriprep;  // That folder has no sidecars, but it may have hidden files.
  list_files(folder / kFmriprepFolder, "", 0, *this, for_fmriprep);
  std::ranges::sort(found);
  for (auto& [name, ending] : found) {
    if (scans.empty() || scans.back().name != name) scans.push_back({std::move(name)});
    scans.back().has[ending] = true;
  }
  std::erase_if(scans, [](const Scan& scan) { return !scan.has_sidecar() && !scan.has_failure(); });
}

bool is_own_file(const fs::path& folder, const fs::path& file) {
  const std::string name = file.lexically_relative(folder);
  if (name.starts_with("..")) return false;
  const auto is_table = [&](const TableSpec& table) {
    return name == table.file || name == fs::path(table.file).replace_extension(".new.csv");
  };
  if (name == "index.html" || name == kAsideFolder || (name + '/').starts_with(kFmriprepFolder) ||
      std::ranges::any_of(kTables, is_table))
    return fs::exists(folder / ".gpuseg.lock");
  if (name.starts_with("review") && name.ends_with(".json")) return true;
  for (std::size_t end = name.find('_'); end != std::string::npos; end = name.find('_', end + 1)) {
    const std::string ending = name.substr(end + 1);
    if (ending == kSidecarEnding || ending == kFailureEnding) return true;
    const std::optional<Sidecar> sidecar = Sidecar::read(ScanFiles{folder, name.substr(0, end)}.sidecar());
    if (sidecar && (sidecar->ledger.written.contains(ending) || is_label_map(ending))) return true;
  }
  return false;
}

void clear_abandoned(const fs::path& folder, const FolderListing& listing) {
  for (const fs::path& file : listing.hidden_files) {
    OutputFile::remove_if_abandoned(file, [&] {
      // A sidecar is renamed last, so the files that an abandoned sidecar lists may already be in place.
      const std::optional<Sidecar> sidecar = Sidecar::read(file);
      if (!sidecar || sidecar->name.empty()) return;
      const FileLock lock = lock_records(folder);
      const ScanFiles files{
          folder, (file.parent_path() / fs::path(sidecar->name).filename()).lexically_relative(folder)};
      if (fs::exists(files.sidecar())) return;
      for (const auto& [ending, digest] : sidecar->ledger.written) {
        if (sidecar->ledger.state_of(files, ending) == Ledger::State::kAsWritten)
          fs::remove(files.path(ending));
      }
    });
  }
}

}  // namespace gpuseg
