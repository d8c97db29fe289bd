#include "host/study/placement.h"

#include <algorithm>
#include <utility>

#include "host/core/text.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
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
      known_.push_back({scan.name, Failure::read(files.failure()).input, false});
    }
  }
  for (const Known& known : known_) {
    by_path_.emplace(known.input.path, &known);
    by_relative_.emplace(known.input.relative, &known);
    by_bytes_.emplace(known.input.bytes, &known);
    by_name_.emplace(lower_case(known.name), &known);
  }
  for (const Entry& entry : entries) wanted_.emplace(lower_case(entry.name.text), entry.input.path);
}

bool Placement::knows(const Entry& entry) const {
  return by_path_.contains(entry.input.path) || by_relative_.contains(entry.input.relative);
}

bool Placement::is_orphan(const Known& known) const {
  return !is_there(known.input.path) &&
         (known.input.relative.empty() || !is_there(folder_ / known.input.relative));
}

std::vector<const Placement::Known*> Placement::candidates(Entry& entry) const {
  std::vector<const Known*> found;
  const auto add = [&](auto range, const auto& fits) {
    for (; range.first != range.second; ++range.first) {
      if (fits(*range.first->second)) found.push_back(range.first->second);
    }
    return !found.empty();
  };
  const auto has_moved_along = [&](const Known& known) {
    return !is_there(known.input.path) || known.input.matches(entry.input);
  };
  // A stamp of format 1 has only a size and a time, which may be another scan's, so the names must match too.
  const auto has_moved_alone = [&](const Known& known) {
    const FileStamp& input = known.input;
    return (!input.content.empty() ||
            fs::path(input.path).filename() == fs::path(entry.input.path).filename()) &&
           is_orphan(known) && input.matches(entry.input);
  };
  if (!add(by_path_.equal_range(entry.input.path), [](const Known& /*known*/) { return true; }) &&
      !add(by_relative_.equal_range(entry.input.relative), has_moved_along))
    add(by_bytes_.equal_range(entry.input.bytes), has_moved_alone);
  std::ranges::sort(found, {}, [&](const Known* known) {
    return std::tuple(!known->has_results, -shared_ending(known->input.path, entry.input.path),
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
  const std::vector<const Known*> found = candidates(entry);
  const auto own = std::ranges::find_if(found, [&](const Known* known) { return claim(known->name, entry); });
  if (own != found.end()) {
    entry.name.text = (*own)->name;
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
