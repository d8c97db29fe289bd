// A ledger is the one record of which of a scan's result files are gpuseg's, and which a user has changed.
// No file of a scan is replaced or removed before the ledger has made way for that.
#pragma once

#include <array>
#include <map>

#include "host/io/output_file.h"

namespace gpuseg {

/// A scan's result files are named NAME_ENDING. Its labels are always written as NIfTI.
inline constexpr const char* kSidecarEnding = "dseg.json";
inline constexpr const char* kFailureEnding = "failed.json";
inline constexpr const char* kNiftiEnding = "dseg.nii.gz";
inline constexpr const char* kSlicerEnding = "dseg.seg.nrrd";
inline constexpr const char* kFijiEnding = "dseg.tif";
inline constexpr std::array kLabelMapEndings{kNiftiEnding, kSlicerEnding, kFijiEnding};
inline constexpr const char* kAsideFolder = "edited";

/// A file whose ending starts with this lies in that folder, under the same name as in the result folder
/// itself.
inline constexpr const char* kFmriprepFolder = "fmriprep/";
inline constexpr const char* kFmriprepLabels = "fmriprep/dseg.nii.gz";

bool is_label_map(std::string_view ending);
/// Returns whether a text from a sidecar can be an ending, and so names no file outside the result folder.
bool is_ending(std::string_view text);

/// Gives the paths of one scan's result files.
struct ScanFiles {
  std::filesystem::path folder;
  std::string name;  // In a BIDS derivative, the name has its folders in front.
  // The tables and the report belong to no scan. Their `name` is empty, and an ending is a whole file name.

  [[nodiscard]] std::filesystem::path path(std::string_view ending) const;
  [[nodiscard]] std::filesystem::path sidecar() const { return path(kSidecarEnding); }
  [[nodiscard]] std::filesystem::path failure() const { return path(kFailureEnding); }
  /// Returns whether the file with this ending exists and is not empty.
  [[nodiscard]] bool has(std::string_view ending) const;
};

/// A change replaces a file by one that is on the disk under a hidden name, or removes it if there is none.
struct FileChange {
  std::shared_ptr<OutputFile> file;
  std::string digest = {};
};
using FileChanges = std::map<std::string, FileChange>;  // A file's ending is the key.

struct Ledger {
  /// A foreign file is one that gpuseg did not write. An unverified one may or may not have been changed.
  enum class State { kMissing, kAsWritten, kChanged, kUnverified, kForeign };

  /// Maps each file's ending to its digest as gpuseg wrote it. That is empty if its writer recorded none.
  std::map<std::string, std::string> written;

  /// A label map that a user adds to a scan's results counts as changed.
  [[nodiscard]] State state_of(const ScanFiles& files, const std::string& ending) const;

  /// Copies aside each file that the changes would destroy and that is not as gpuseg wrote it, enters the
  /// changes, and returns the copies' paths. A change to one of the run's `inputs` is dropped, unless that is
  /// a label map, which is copied aside. Without `force`, a foreign file in the way is an OutputError.
  std::vector<std::filesystem::path> make_way(const ScanFiles& files, FileChanges& changes,
                                              const std::vector<std::filesystem::path>& inputs, bool force);
};

/// Copies a file into the folder `edited`, with its digest in its name, and returns the copy's path. An
/// unverified file goes into a folder within that, so that it does not bury those that were surely changed.
std::filesystem::path copy_aside(const std::filesystem::path& folder, const std::filesystem::path& file,
                                 Ledger::State state = Ledger::State::kChanged);

}  // namespace gpuseg
