// Finds each scan's results in a folder, even if the scan or the folder has moved, or picks a free name.
#pragma once

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "host/study/entries.h"
#include "host/study/folder_index.h"
#include "host/study/result_folder.h"

namespace gpuseg {

/// Several threads may use one Placement at the same time.
class Placement {
 public:
  /// `entries` must hold the scans of all shards, so that every shard chooses the same names.
  Placement(std::filesystem::path folder, const FolderListing& listing, const FolderIndex& index,
            const std::vector<Entry>& entries);

  /// Returns whether the folder has a record from the entry's path, without reading any file.
  [[nodiscard]] bool knows(const Entry& entry) const;

  /// Sets the entry's name and its earlier results. A scan's results are the first of those that came
  ///  - from its path, with its content;
  ///  - from its path relative to the folder, with its content;
  ///  - from a file of its name and content, which is not in this call;
  ///  - from its path, or from its relative path if their own scan is gone, so that the scan has changed;
  ///  - from its content, if their own scan is gone.
  void place(Entry& entry);

  /// Rereads the entry's earlier results, and renames the entry if another process has taken its name.
  /// The caller must hold `lock_records`.
  void confirm(Entry& entry);

 private:
  struct Known {
    std::string name;
    FileStamp input;
    bool has_results;  // This is false if the scan has only a failure record.
  };

  /// Says how a record belongs to a scan. The surest way comes first.
  enum class Bond { kInPlace, kMovedAlong, kElsewhere, kChanged, kRenamed, kNone };

  [[nodiscard]] Bond bond_of(const Known& known, Entry& entry) const;
  /// Returns the records that may be the entry's, with the likeliest first.
  [[nodiscard]] std::vector<std::pair<Bond, const Known*>> candidates(Entry& entry) const;
  /// Returns whether the scan that a record came from no longer exists.
  [[nodiscard]] bool is_orphan(const Known& known) const;
  /// Reserves a name for the entry's scan, and returns false if another scan of this call has it.
  bool claim(const std::string& name, const Entry& entry);
  void take_free_name(Entry& entry, bool first_is_taken);

  std::filesystem::path folder_;
  std::vector<Known> known_;
  std::unordered_multimap<std::string_view, const Known*> by_path_, by_relative_;
  std::unordered_multimap<u64, const Known*> by_bytes_;
  std::unordered_multimap<std::string, const Known*> format_1_by_file_name_;
  std::unordered_set<std::string> called_, called_relative_;  // These are the paths of this call's scans.
  // The next three maps are keyed by result names in lower case.
  std::unordered_map<std::string, const Known*> by_name_;
  std::unordered_map<std::string, std::string> wanted_;  // A name maps to the scan whose first choice it is.
  std::unordered_map<std::string, std::string> claimed_;
  std::mutex mutex_;
};

}  // namespace gpuseg
