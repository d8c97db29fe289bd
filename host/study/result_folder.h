// The files that a run leaves for each scan.
#pragma once

#include <map>

#include "host/study/job.h"

namespace gpuseg {

/// The version of the result folder's layout and of its sidecars.
inline constexpr int kResultFormat = 1;

/// The endings of the records that say what became of a scan.
inline constexpr std::string_view kSidecar = "_dseg.json";
inline constexpr std::string_view kFailure = "_failed.json";

/// Null unless the file holds a JSON object.
Json read_json(const std::filesystem::path& file);
/// The files in a folder and in its BIDS subject folders, hidden ones too, sorted.
std::vector<std::filesystem::path> files_in_tree(const std::filesystem::path& folder);
/// A folder's records of one kind, by NAME.
std::map<std::string, Json> read_records(const std::filesystem::path& folder, std::string_view ending);

/// For the table, unless results of this name stand or the folder cannot be written.
void record_failure(const std::filesystem::path& folder, const std::string& name, const Json& input,
                    const std::string& cause);
/// Removes what killed runs left half written. Runs that are still going are not disturbed.
void clear_abandoned(const std::filesystem::path& folder);

/// Whether the folder holds labels or a sidecar of this name.
bool has_results(const std::filesystem::path& folder, const std::string& name);

/// Formats in which the labels are written besides NIfTI.
struct ExtraFormats {
  bool nrrd = false;
  bool tiff = false;

  static ExtraFormats named(const std::vector<std::string>& names);
};

/// One scan's results. None of them appears until all are written, and the sidecar comes last.
class ResultFiles {
 public:
  ResultFiles(std::filesystem::path folder, std::string name, ScanHeader scan, std::vector<Tissue> tissues,
              ExtraFormats formats)
      : folder_(std::move(folder)),
        name_(std::move(name)),
        scan_(std::move(scan)),
        tissues_(std::move(tissues)),
        formats_(formats) {}

  void write_labels(const void* labels, std::size_t bytes);
  VoxelSink create(const std::string& suffix, Encoding encoding, Content content);
  /// `texts` are more files, by their endings. `replaced` is the sidecar of the results that these take the
  /// place of, or null. Other files are replaced only with `force`.
  void commit(Json sidecar, std::map<std::string, std::string> texts, const Json& replaced, bool force);

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& ending) const {
    return folder_ / (name_ + '_' + ending);
  }

  std::filesystem::path folder_;
  std::string name_;
  ScanHeader scan_;
  std::vector<Tissue> tissues_;
  ExtraFormats formats_;
  std::map<std::string, std::unique_ptr<VolumeWriter>> volumes_;  // by the ending of their file names
};

}  // namespace gpuseg
