// Reads and writes a scan's two records: the sidecar of its results, and the record of its failure.
#pragma once

#include <map>

#include "host/study/file_stamp.h"
#include "host/tooth/options.h"

namespace gpuseg {

/// This number is the version of the result folder's layout and of its records.
inline constexpr int kResultFormat = 2;
/// Raise this version whenever a release gives other labels for the same scan and settings.
inline constexpr int kMethodVersion = 2;

/// A scan's result files are named NAME_ENDING. Its labels are always written as NIfTI.
inline constexpr const char* kSidecarEnding = "dseg.json";
inline constexpr const char* kFailureEnding = "failed.json";
inline constexpr const char* kNiftiEnding = "dseg.nii.gz";
inline constexpr const char* kSlicerEnding = "dseg.seg.nrrd";
inline constexpr const char* kFijiEnding = "dseg.tif";
inline constexpr std::array kLabelMapEndings{kNiftiEnding, kSlicerEnding, kFijiEnding};

/// Maps the ending of a file's name to the digest of the file's content.
using Digests = std::map<std::string, std::string>;

/// Records which of a scan's label maps its sidecar's measurements were taken from.
struct LabelState {
  Digests written;                // These are the label maps' digests as gpuseg wrote them.
  std::string id;                 // The id changes whenever the labels do, and is empty in format 1.
  std::string corrected;          // This is the ending of the edited map that was measured, if any.
  std::string conflict;           // This warning is set if several maps were edited and differ.
  bool tiff_is_reversed = false;  // The TIFF stack has its slices in the opposite order to the scan's.

  /// Returns the entries of `digests` that differ from what gpuseg wrote.
  [[nodiscard]] Digests edited_among(Digests digests) const;
};

struct Sidecar {
  FileStamp input;
  std::string settings, method;  // These texts come from `settings_text` and `method_name`.
  Record record;
  std::string preview = {};  // The preview is kept as JSON.
  LabelState labels = {};
  std::vector<std::string> files = {};  // These are the endings of the scan's other result files.
  std::string name = {};                // All of the scan's result files begin with this name.
  std::string stored = {};              // The text as it was read is kept for its unknown fields.

  [[nodiscard]] bool needs_check() const { return record.needs_check || !labels.conflict.empty(); }
  /// Returns the scan's warnings, followed by any remark on its corrections.
  [[nodiscard]] std::vector<std::string> remarks() const;
  [[nodiscard]] std::string to_text() const;
  /// Reads a sidecar. Returns null if the file is missing, damaged or another program's.
  static std::optional<Sidecar> read(const std::filesystem::path& file);
  /// Reads the sidecar beside a label map whose name contains `_dseg`, or returns null.
  static std::optional<Sidecar> beside(const std::filesystem::path& labels);
};

struct Failure {
  std::string cause;
  FileStamp input;

  [[nodiscard]] std::string to_text() const;
  static Failure read(const std::filesystem::path& file);
};

/// Returns all the settings that a tooth's results depend on, as the JSON that a sidecar stores.
std::string settings_text(const tooth::Options& options, const std::optional<Spacing>& spacing_mm,
                          const Share& share);
/// Returns a brain's settings as the JSON that a sidecar stores, with the stamps of any model and mask.
std::string settings_text(const BrainSettings& settings, const std::optional<FileStamp>& model,
                          const std::optional<FileStamp>& mask, const Share& share);

/// Returns whether two settings give the same results. Models and masks are compared by content, not path.
bool same_settings(const std::string& stored, const std::string& now);
/// Returns a short name for the pipeline, its version and its model, such as "tooth-2 paper".
std::string method_name(const std::string& settings, int version = kMethodVersion);

}  // namespace gpuseg
