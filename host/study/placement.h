// Finds each scan's results in a folder, even if the scan or the folder has moved, or picks a free name.
#pragma once

#include <mutex>
#include <unordered_map>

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

  /// Sets the entry's name and its earlier results. A scan's results are those that came
  ///  - from its path;
  ///  - or from its path relative to the folder, if they have its content or their own scan is gone;
  ///  - or from its content, if their own scan is gone.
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

  [[nodiscard]] std::vector<const Known*> candidates(Entry& entry) const;
  /// Returns whether the scan that a record came from no longer exists.
  [[nodiscard]] bool is_orphan(const Known& known) const;
  /// Reserves a name for the entry's scan, and returns false if another scan of this call has it.
  bool claim(const std::string& name, const Entry& entry);
  void take_free_name(Entry& entry, bool first_is_taken);

  std::filesystem::path folder_;
  std::vector<Known> known_;
  std::unordered_multimap<std::string_view, const Known*> by_path_, by_relative_;
  std::unordered_multimap<u64, const Known*> by_bytes_;
  // The next three maps are keyed by result names in lower case.
  std::unordered_map<std::string, const Known*> by_name_;
  std::unordered_map<std::string, std::string> wanted_;  // A name maps to the scan whose first choice it is.
  std::unordered_map<std::string, std::string> claimed_;
  std::mutex mutex_;
};

}  // namespace gpuseg
