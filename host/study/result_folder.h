// Finds a result folder's files, sets edited files aside, and clears up after runs that were killed.
#pragma once

#include "host/io/file_lock.h"
#include "host/study/sidecar.h"

namespace gpuseg {

/// Gives the paths of one scan's result files.
struct ScanFiles {
  std::filesystem::path folder;
  std::string name;  // In a BIDS derivative, the name has its folders in front.

  [[nodiscard]] std::filesystem::path path(std::string_view ending) const {
    return folder / (name + '_').append(ending);
  }
  [[nodiscard]] std::filesystem::path sidecar() const { return path(kSidecarEnding); }
  [[nodiscard]] std::filesystem::path failure() const { return path(kFailureEnding); }
  /// Returns whether the file with this ending exists and is not empty.
  [[nodiscard]] bool has(std::string_view ending) const;
  /// Returns the digest of each of the scan's label maps that exists and is not empty.
  [[nodiscard]] Digests label_digests() const;
  /// Returns the paths of the files that a sidecar lists.
  [[nodiscard]] std::vector<std::filesystem::path> listed_in(const Sidecar& sidecar) const;
};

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

/// Copies a file into the folder `edited`, with its digest in its name, and returns the copy's path.
std::filesystem::path copy_aside(const std::filesystem::path& folder, const std::filesystem::path& file);
/// Moves the scan's edited label maps into the folder `edited`, and returns their new paths.
std::vector<std::filesystem::path> set_edits_aside(const ScanFiles& files, const LabelState& labels);

/// Removes what killed runs left half written. Runs that are still going are not disturbed.
void clear_abandoned(const std::filesystem::path& folder, const FolderListing& listing);

}  // namespace gpuseg
