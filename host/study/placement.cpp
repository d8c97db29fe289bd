#include "host/study/placement.h"

#include <algorithm>
#include <utility>

#include "host/core/text.h"
#include "host/io/series_choice.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(SeriesChoice(path).path, error);
}

std::string file_name(const FileStamp& stamp) { return stamp.path.substr(stamp.path.rfind('/') + 1); }

/// Returns whether a scan has the place relative to the folder that a record's scan had. Format 1 stored only
/// the whole path, which must end as the relative one does.
bool has_same_relative_path(const FileStamp& known, const FileStamp& now) {
  if (!known.relative.empty()) return known.relative == now.relative;
  std::string_view below = now.relative;
  while (below.starts_with("../")) below.remove_prefix(3);
  return known.path.ends_with('/' + std::string(below));
}

/// Returns how many characters two paths have in common at their ends.
std::ptrdiff_t shared_ending(const std::string& a, const std::string& b) {
  return std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
}

}  // namespace

Placement::Placement(fs::path folder, const FolderListing& listing, const FolderIndex& index,
                     const std::vector<Entry>& entries)
    : folder_(std::move(folder)) {
  known_.reserve(listing.scans.size());
  for (const FolderListing::Scan& scan : listing.scans) {
    const ScanFiles files{folder_, scan.name};
    // An indexed failure is read again, since a killed run may have replaced it without updating the index.
    if (const IndexedScan* indexed = index.find(scan.name);
        indexed != nullptr && !indexed->labels.empty() && scan.has_sidecar()) {
      known_.push_back({scan.name, indexed->input, true});
    } else if (const std::optional<Sidecar> sidecar = Sidecar::read(files.sidecar())) {
      known_.push_back({scan.name, sidecar->input, true});
    } else if (scan.has_failure()) {
      known_.push_back({scan.name, Failure::read(files.failure()).input, scan.has_sidecar()});
    } else if (indexed != nullptr && !indexed->lines.empty()) {
      known_.push_back({scan.name, indexed->input, scan.has_sidecar()});  // The sidecar is damaged.
    }
  }
  for (const Known& known : known_) {
    by_path_.emplace(known.input.path, &known);
    by_relative_.emplace(known.input.relative, &known);
    by_bytes_.emplace(known.input.bytes, &known);
    if (known.input.relative.empty()) format_1_by_file_name_.emplace(file_name(known.input), &known);
    by_name_.emplace(lower_case(known.name), &known);
  }
  for (const Entry& entry : entries) {
    wanted_.emplace(lower_case(entry.name.text), entry.input.path);
    called_.insert(entry.input.path);
    called_relative_.insert(entry.input.relative);
  }
}

bool Placement::knows(const Entry& entry) const {
  return by_path_.contains(entry.input.path) || by_relative_.contains(entry.input.relative);
}

bool Placement::is_orphan(const Known& known) const {
  return !is_there(known.input.path) &&
         (known.input.relative.empty() || !is_there(folder_ / known.input.relative));
}

Placement::Bond Placement::bond_of(const Known& known, Entry& entry) const {
  const FileStamp& old = known.input;
  FileStamp& now = entry.input;
  if (old.path == now.path) return old.matches(now) ? Bond::kInPlace : Bond::kChanged;
  // Two scans of one call are never the same, and neither are two series in one file.
  if (called_.contains(old.path) || SeriesChoice(old.path).number != SeriesChoice(now.path).number)
    return Bond::kNone;
  if (has_same_relative_path(old, now)) {
    if (old.matches(now)) return Bond::kMovedAlong;
    const bool has_changed = !old.relative.empty() && (!is_there(old.path) || is_out_of_reach({entry.scan}));
    return has_changed ? Bond::kChanged : Bond::kNone;
  }
  const bool has_same_name = file_name(old) == file_name(now) && old.bytes > 0;
  if (old.content.empty()) {
    // Without a digest, a name and a size may be another scan's, so the time or the original must confirm
    // them.
    const bool can_tell = old.modified_us == now.modified_us || !is_orphan(known);
    return has_same_name && can_tell && old.matches(now) ? Bond::kElsewhere : Bond::kNone;
  }
  // A digest that is known already saves looking for every other scan of this size.
  if ((!now.content.empty() && now.content != old.content) || called_relative_.contains(old.relative))
    return Bond::kNone;
  if (!(has_same_name || is_orphan(known)) || !old.matches(now)) return Bond::kNone;
  return has_same_name ? Bond::kElsewhere : Bond::kRenamed;
}

std::vector<std::pair<Placement::Bond, const Placement::Known*>> Placement::candidates(Entry& entry) const {
  std::vector<std::pair<Bond, const Known*>> found;
  const auto add = [&](const auto& records, const auto& key) {
    for (auto [record, end] = records.equal_range(key); record != end; ++record) {
      const Bond bond = bond_of(*record->second, entry);
      if (bond != Bond::kNone) found.emplace_back(bond, record->second);
    }
    return std::ranges::any_of(found,
                               [](const auto& candidate) { return candidate.first <= Bond::kMovedAlong; });
  };
  if (!add(by_path_, entry.input.path) && !add(by_relative_, entry.input.relative)) {
    add(by_bytes_, entry.input.bytes);
    add(format_1_by_file_name_, file_name(entry.input));
  }
  std::ranges::sort(found, {}, [&](const auto& candidate) {
    const auto& [bond, known] = candidate;
    return std::tuple(!known->has_results, bond, -shared_ending(known->input.path, entry.input.path),
                      known->name != entry.name.text, std::string_view(known->name));
  });
  return found;
}

bool Placement::claim(const std::string& name, const Entry& entry) {
  const std::lock_guard lock(mutex_);
  return claimed_.try_emplace(lower_case(name), entry.input.path).first->second == entry.input.path;
}

void Placement::take_free_name(Entry& entry, bool first_is_taken) {
  const auto is_free = [&](const std::string& key) {
    const auto known = by_name_.find(key);
    // A failure record for a missing file does not reserve its name.
    return (known == by_name_.end() || entry.is_named_by_bids ||
            (!known->second->has_results && is_orphan(*known->second))) &&
           (!wanted_.contains(key) || wanted_.at(key) == entry.input.path);
  };
  while (std::exchange(first_is_taken, false) || !is_free(lower_case(entry.name.text)) ||
         !claim(entry.name.text, entry))
    entry.name.lengthen();
}

void Placement::place(Entry& entry) {
  const auto found = candidates(entry);
  const auto own = std::ranges::find_if(
      found, [&](const auto& candidate) { return claim(candidate.second->name, entry); });
  if (own != found.end()) {
    const auto& [bond, known] = *own;
    entry.name.text = known->name;
    entry.is_copy = bond == Bond::kElsewhere && !known->input.content.empty() && is_there(known->input.path);
  } else {
    take_free_name(entry, false);
  }
  entry.earlier = Sidecar::read(ScanFiles{folder_, entry.name.text}.sidecar());
  if (own == found.end() && !entry.is_named_by_bids && entry.earlier &&
      entry.earlier->input.path != entry.input.path) {
    entry.earlier.reset();  // Another process has just taken this name.
    confirm(entry);
  }
}

void Placement::confirm(Entry& entry) {
  const std::string placed_path = entry.earlier ? entry.earlier->input.path : entry.input.path;
  for (;; take_free_name(entry, true)) {
    const ScanFiles files{folder_, entry.name.text};
    entry.earlier = Sidecar::read(files.sidecar());
    const bool is_new_failure = is_there(files.failure()) && !by_name_.contains(lower_case(files.name));
    const std::string holder = entry.earlier    ? entry.earlier->input.path
                               : is_new_failure ? Failure::read(files.failure()).input.path
                                                : placed_path;
    if (entry.is_named_by_bids || holder == placed_path || holder == entry.input.path) return;
  }
}

}  // namespace gpuseg
