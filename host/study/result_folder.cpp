#include "host/study/result_folder.h"

#include <dirent.h>

#include <algorithm>

#include "host/core/error.h"
#include "host/io/digest.h"
#include "host/io/output_file.h"

namespace gpuseg {

namespace fs = std::filesystem;

namespace {

constexpr const char* kAsideFolder = "edited";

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

bool ScanFiles::has(std::string_view ending) const {
  return fs::is_regular_file(path(ending)) && !fs::is_empty(path(ending));
}

Digests ScanFiles::label_digests() const {
  Digests digests;
  for (const char* ending : kLabelMapEndings) {
    if (has(ending)) digests[ending] = digest_of_files({path(ending)});
  }
  return digests;
}

std::vector<fs::path> ScanFiles::listed_in(const Sidecar& sidecar) const {
  std::vector<fs::path> files;
  for (const std::string& ending : sidecar.files) {
    if (ending.find('/') == std::string::npos) files.push_back(path(ending));
  }
  return files;
}

FolderListing::FolderListing(const fs::path& folder) {
  Found found;
  list_files(folder, "", 0, *this, found);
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
  for (const char* gathered : {"volumes.csv", "teeth.csv", "canals.csv", "index.html", kAsideFolder}) {
    if (name == gathered) return fs::exists(folder / ".gpuseg.lock");
  }
  for (std::size_t end = name.find('_'); end != std::string::npos; end = name.find('_', end + 1)) {
    const std::string ending = name.substr(end + 1);
    if (ending == kSidecarEnding || ending == kFailureEnding) return true;
    const std::optional<Sidecar> sidecar = Sidecar::read(ScanFiles{folder, name.substr(0, end)}.sidecar());
    if (sidecar &&
        std::ranges::count(sidecar->files, ending) + std::ranges::count(kLabelMapEndings, ending) > 0)
      return true;
  }
  return false;
}

fs::path copy_aside(const fs::path& folder, const fs::path& file) {
  std::string name = file.filename();
  const std::size_t suffix = name.rfind("_dseg.");
  name.insert(name.find('.', suffix == std::string::npos ? 0 : suffix), '.' + digest_of_files({file}));
  const std::string bytes = read_whole_file(file);
  if (bytes.size() != fs::file_size(file))
    throw OutputError(fmt::format("cannot read {}, to keep a copy of it", file.string()));
  write_synced_file(folder / kAsideFolder / name, bytes);
  sync_folder(folder / kAsideFolder);
  return folder / kAsideFolder / name;
}

std::vector<fs::path> set_edits_aside(const ScanFiles& files, const LabelState& labels) {
  std::vector<fs::path> kept;
  for (const auto& [ending, digest] : labels.edited_among(files.label_digests())) {
    kept.push_back(copy_aside(files.folder, files.path(ending)));
    fs::remove(files.path(ending));
  }
  return kept;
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
      set_edits_aside(files, sidecar->labels);
      for (const fs::path& early : files.listed_in(*sidecar)) fs::remove(early);
    });
  }
}

}  // namespace gpuseg
