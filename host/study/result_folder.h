// Finds a result folder's files, and clears up after runs that were killed.
#pragma once

#include "host/io/file_lock.h"
#include "host/study/sidecar.h"

namespace gpuseg {

/// Lists what a result folder and its BIDS subject folders hold, judging by file names alone.
struct FolderListing {
  /// A scan's rows in the tables depend on the files with these endings.
  static constexpr std::array<const char*, 5> kWatched{"_dseg.json", "_failed.json", "_dseg.nii.gz",
                                                       "_dseg.seg.nrrd", "_dseg.tif"};

  struct Scan {
    std::string name;
    std::array<bool, kWatched.size()> has{};

    [[nodiscard]] bool has_sidecar() const { return has[0]; }
    [[nodiscard]] bool has_failure() const { return has[1]; }
  };
  std::vector<Scan> scans;  // The scans with a sidecar or a failure are sorted by name.
  std::vector<std::filesystem::path> hidden_files;  // Files that are being written are among the hidden ones.
  std::vector<std::filesystem::path> review_files;

  FolderListing() = default;
  explicit FolderListing(const std::filesystem::path& folder);
};

/// Returns the lock that a process must hold while it adds, replaces or removes a sidecar or a failure.
inline FileLock lock_records(const std::filesystem::path& folder) {
  return FileLock(folder / ".gpuseg.records.lock");
}

/// Returns whether `file` is one of the results in `folder`. Both paths must be resolved already.
bool is_own_file(const std::filesystem::path& folder, const std::filesystem::path& file);

/// Removes what killed runs left half written. Runs that are still going are not disturbed.
void clear_abandoned(const std::filesystem::path& folder, const FolderListing& listing);

}  // namespace gpuseg
