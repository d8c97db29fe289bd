// Reads and writes a scan's two records: the sidecar of its results, and the record of its failure.
#pragma once

#include "host/labels/scan_grid.h"
#include "host/study/file_stamp.h"
#include "host/study/ledger.h"
#include "host/tooth/options.h"

namespace gpuseg {

/// This number is the version of the result folder's layout and of its records.
inline constexpr int kResultFormat = 2;
/// Raise a job's version whenever a release gives other labels for the same scan and settings.
inline constexpr int kToothMethodVersion = 3;
inline constexpr int kBrainMethodVersion = 3;

/// Records which of a scan's label maps its sidecar's measurements were taken from, and how they fared.
struct LabelState {
  ScanGrid grid;                        // The grid has no voxels if the sidecar's writer recorded none.
  std::string id = {};                  // The id changes whenever the labels do, and is empty in format 1.
  std::string corrected = {};           // This is the ending of the edited map that was measured, if any.
  std::vector<std::string> stale = {};  // These unedited label maps differ from the one that was measured.
  /// After a correction, the other maps and the measures that need the scan have yet to be made again.
  bool awaits_scan = false;
  std::vector<std::string> doubts = {};  // These are the record's warnings that depend on the labels alone.
  std::vector<std::string> map_doubts =
      {};  // These are its warnings about the maps that were made from the labels.
  /// This says whether the scan needs a check whatever its labels are. It is set along with the doubts.
  std::optional<bool> scan_needs_check = {};
};

struct Sidecar {
  FileStamp input;
  std::string settings, method;  // These texts come from `settings_text` and `method_name`.
  Record record;
  std::string preview = {};  // The preview is kept as JSON.
  LabelState labels = {};
  Ledger ledger = {};
  std::string name = {};  // All of the scan's result files begin with this name.
  int format = kResultFormat;
  std::string stored = {};  // The text as it was read is kept for its unknown fields.
  /// These copies of changed files were made while this object was stored. They are not part of its text.
  std::vector<std::filesystem::path> kept_aside = {};

  [[nodiscard]] int method_version() const;
  /// Tells whether today's method would give other labels than the one that made these.
  [[nodiscard]] bool is_of_earlier_method() const;
  [[nodiscard]] bool is_of_later_format() const { return format > kResultFormat; }
  /// Throws OutputError if the results are of a later format, which this version must leave alone.
  void refuse_if_later() const;
  [[nodiscard]] bool shows_whole_head() const;
  /// Returns the paths of the scan, and of the files that the settings name, that the results were made from.
  [[nodiscard]] std::vector<std::filesystem::path> inputs() const;
  /// Reads the scan's geometry, with any voxel size that was given. Returns null if the scan is out of reach.
  [[nodiscard]] std::optional<Geometry> geometry_of_scan() const;

  /// Replaces the doubts about the labels, in the record's warnings and its status.
  void set_doubts(std::vector<std::string> doubts);
  /// Replaces the doubts about the other maps in the same way.
  void set_map_doubts(std::vector<std::string> doubts);
  [[nodiscard]] bool needs_check() const;
  /// Returns the scan's warnings, followed by any remarks on its corrections and its method.
  [[nodiscard]] std::vector<std::string> remarks() const;

  /// Tells whether the stored text is as gpuseg wrote it, by the digest of itself that it ends in.
  [[nodiscard]] Ledger::State state() const;
  [[nodiscard]] std::string to_text() const;
  /// Reads a sidecar. Returns null if the file is missing, damaged or another program's.
  static std::optional<Sidecar> read(const std::filesystem::path& file);
  /// Returns whether a file is the whole sidecar of another program, since BIDS gives all of them this name.
  static bool is_foreign(const std::filesystem::path& file);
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
/// Holds the stamps of the files that a brain's settings name.
struct SettingFiles {
  std::optional<FileStamp> model, mask, template_image, atlas, atlas_table;
};
/// Returns a brain's settings as the JSON that a sidecar stores.
std::string settings_text(const BrainSettings& settings, const SettingFiles& files, const Share& share);

/// Returns the stamp of the file that a setting names, such as "mask", or null if it names none.
std::optional<FileStamp> file_in(const std::string& settings, const char* setting);
/// Returns the settings with the mask of the `earlier` ones, unless they name their own.
std::string with_mask_of(const std::string& settings, const std::string& earlier);

/// Two settings are the same, or ask for other maps of the same labels, or give other labels.
enum class SettingsChange { kNone, kMaps, kLabels };
/// Compares settings. The files that they name are compared by content, not path.
SettingsChange compare_settings(const std::string& stored, const std::string& now);
/// Returns a short name for the pipeline, its version and its model, such as "tooth-2 paper".
std::string method_name(const std::string& settings, std::optional<int> version = {});

}  // namespace gpuseg
