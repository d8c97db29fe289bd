#include "host/study/ledger.h"

#include <algorithm>
#include <cstring>

#include "host/core/error.h"
#include "host/io/digest.h"

namespace gpuseg {

namespace fs = std::filesystem;

bool is_label_map(std::string_view ending) { return std::ranges::count(kLabelMapEndings, ending) > 0; }

bool is_ending(std::string_view text) {
  return text.find('/', text.starts_with(kFmriprepFolder) ? strlen(kFmriprepFolder) : 0) == std::string::npos;
}

fs::path ScanFiles::path(std::string_view ending) const {
  const std::size_t start = ending.find('/') + 1;
  return folder / ending.substr(0, start) /
         (name.empty() ? std::string() : name + '_').append(ending.substr(start));
}

bool ScanFiles::has(std::string_view ending) const {
  return fs::is_regular_file(path(ending)) && !fs::is_empty(path(ending));
}

Ledger::State Ledger::state_of(const ScanFiles& files, const std::string& ending) const {
  if (!files.has(ending)) return State::kMissing;
  const auto entry = written.find(ending);
  if (entry == written.end())
    return is_label_map(ending) && !written.empty() ? State::kChanged : State::kForeign;
  if (entry->second.empty()) return is_label_map(ending) ? State::kChanged : State::kUnverified;
  return entry->second == digest_of_files({files.path(ending)}) ? State::kAsWritten : State::kChanged;
}

std::vector<fs::path> Ledger::make_way(const ScanFiles& files, FileChanges& changes,
                                       const std::vector<fs::path>& inputs, bool force) {
  const auto is_input = [&](const std::string& ending) {
    std::error_code missing;
    return std::ranges::any_of(
        inputs, [&](const fs::path& input) { return fs::equivalent(input, files.path(ending), missing); });
  };
  std::erase_if(changes,
                [&](const auto& change) { return !is_label_map(change.first) && is_input(change.first); });
  std::vector<fs::path> kept;
  for (const auto& [ending, change] : changes) {
    const fs::path path = files.path(ending);
    const State state = state_of(files, ending);
    if (state == State::kForeign) refuse_to_replace(path, force);
    if (state == State::kMissing || (state == State::kAsWritten && !is_input(ending))) continue;
    if (!change.file || change.digest != digest_of_files({path}))
      kept.push_back(copy_aside(files.folder, path, state));
  }
  for (const auto& [ending, change] : changes) {
    written.erase(ending);
    if (change.file) written[ending] = change.digest;
  }
  return kept;
}

fs::path copy_aside(const fs::path& folder, const fs::path& file, Ledger::State state) {
  const std::string bytes = read_whole_file(file);
  if (bytes.size() != fs::file_size(file))
    throw OutputError(fmt::format("cannot read {}, to keep a copy of it", file.string()));
  std::string name = file.filename();
  name.insert(name.find('.', name.rfind('_') + 1), '.' + digest_of_text(bytes));
  const fs::path copy =
      folder / kAsideFolder / (state == Ledger::State::kUnverified ? "unverified" : "") / name;
  write_synced_file(copy, bytes);
  sync_folder(copy.parent_path());
  return copy;
}

}  // namespace gpuseg
