#include "host/study/bids.h"

#include <set>

#include "host/core/error.h"
#include "host/core/tissues.h"
#include "host/io/file_names.h"
#include "host/io/json.h"
#include "host/io/output_file.h"
#include "host/study/file_stamp.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDescription = "dataset_description.json";

/// Returns a folder's entries whose names have this beginning, in sorted order.
std::set<fs::path> entries_of(const fs::path& folder, std::string_view beginning) {
  std::set<fs::path> entries;
  std::error_code error;  // A path that is missing or is not a folder has no entries.
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename().native().starts_with(beginning)) entries.insert(entry.path());
  }
  return entries;
}

std::vector<fs::path> t1_scans_in(const fs::path& anat) {
  std::vector<fs::path> scans;
  for (const fs::path& file : entries_of(anat, "sub-")) {
    const std::string name = file.filename();
    const std::size_t part = name.find("_part-");  // Only the magnitude part of a scan shows the tissues.
    if ((name.ends_with("_T1w.nii") || name.ends_with("_T1w.nii.gz")) &&
        (part == std::string::npos || name.find("_part-mag") == part))
      scans.push_back(file);
  }
  return scans;
}

/// Splits a BIDS file name into its entities, which are key-value pairs such as "run-1".
struct Entities {
  std::vector<std::string> parts;  // The parts are all the entities except `desc`.
  std::string description;

  explicit Entities(const fs::path& scan) {
    for (const std::string& part : split(NameParts(scan).stem, "_")) {
      if (part.starts_with("desc-")) {
        description = part.substr(part.find('-') + 1);
      } else if (part != "T1w") {
        parts.push_back(part);
      }
    }
  }

  void move_description_to_reconstruction() {
    static const std::set<std::string> earlier_keys{"sub", "ses", "task", "acq", "ce"};
    auto place = std::ranges::find_if(parts, [](const std::string& part) {
      return !earlier_keys.contains(part.substr(0, part.find('-')));
    });
    if (place == parts.end() || !place->starts_with("rec-")) place = parts.insert(place, "rec-");
    *place += description;
  }
};

}  // namespace

bool is_bids_dataset(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path / kDescription, error);
}

bool is_bids_subject(const fs::path& path) {
  const fs::path whole = resolved_path(path);
  std::error_code error;
  return whole.filename().native().starts_with("sub-") && fs::is_directory(whole, error) &&
         is_bids_dataset(whole.parent_path());
}

bool is_own_derivative(const fs::path& folder) {
  const Json description = read_json(folder / kDescription);
  const Json::json_pointer maker("/GeneratedBy/0/Name");
  return description.contains(maker) && description[maker] == "gpuseg";
}

std::vector<fs::path> bids_t1_scans(const fs::path& folder, const std::vector<std::string>& participants) {
  std::set<fs::path> subjects;
  for (const std::string& label : participants) {
    if (!is_word(label.substr(label.starts_with("sub-") ? 4 : 0), "+"))
      throw SettingError("participants", fmt::format("'{}' is no subject's label", label));
    subjects.insert(folder / (label.starts_with("sub-") ? label : "sub-" + label));
  }
  if (participants.empty())
    subjects = is_bids_dataset(folder) ? entries_of(folder, "sub-") : std::set{folder};
  std::vector<fs::path> scans;
  for (const fs::path& subject : subjects) {
    const std::size_t before = scans.size();
    std::ranges::copy(t1_scans_in(subject / "anat"), std::back_inserter(scans));
    for (const fs::path& session : entries_of(subject, "ses-"))
      std::ranges::copy(t1_scans_in(session / "anat"), std::back_inserter(scans));
    if (!participants.empty() && scans.size() == before)
      throw input_error("{}: has no T1w scan of {}", folder.string(), subject.filename().string());
  }
  if (scans.empty())
    throw input_error("{}: is a BIDS dataset with no sub-*/anat/*_T1w.nii or .nii.gz", folder.string());
  return scans;
}

std::optional<std::string> bids_name(const fs::path& scan) {
  const fs::path anat = fs::absolute(scan).lexically_normal().parent_path();
  fs::path subject = anat.parent_path();
  if (subject.filename().native().starts_with("ses-")) subject = subject.parent_path();
  if (anat.filename() != "anat" || !subject.filename().native().starts_with("sub-") ||
      !scan.filename().native().starts_with("sub-"))
    return std::nullopt;
  Entities own(scan);
  const auto is_rival = [&](const fs::path& file) {
    const Entities other(file);
    return other.parts == own.parts && other.description != own.description;
  };
  if (!own.description.empty() && std::ranges::any_of(t1_scans_in(anat), is_rival))
    own.move_description_to_reconstruction();
  return escaped_bytes(
      (anat.lexically_relative(subject.parent_path()) / fmt::format("{}", fmt::join(own.parts, "_")))
          .native());
}

std::pair<std::string, std::string> bids_ids(const std::string& name) {
  const std::vector<std::string> folders = split(name, "/");
  if (folders.size() < 3) return {};
  return {folders[0], folders[1].starts_with("ses-") ? folders[1] : ""};
}

std::string space_name(const fs::path& template_file) {
  for (const std::string& entity : split(NameParts(template_file).stem, "_")) {
    const std::string label = entity.starts_with("tpl-") ? entity.substr(4) : "";
    // The scan's own space is called T1w, and the two fields need different names.
    if (is_tissue_name(label) && lower_case(label) != "t1w") return label;
  }
  return "template";
}

std::string spatial_reference(const fs::path& template_file) {
  return to_text(
      {{"SpatialReference", "file://" + escaped_bytes(resolved_path(template_file).native(), "% #?")}});
}

std::string skull_stripped(bool is_stripped) { return to_text({{"SkullStripped", is_stripped}}); }

void start_bids_derivative(const fs::path& folder) {
  const bool is_own = is_own_derivative(folder);
  if (!is_own && is_bids_dataset(folder)) {
    throw OutputError(fmt::format(
        "{} is another BIDS dataset; name a folder of its own, such as derivatives/gpuseg", folder.string()));
  }
  const std::string stored = read_whole_file(folder / ".bidsignore");
  const std::vector<std::string> lines = split(stored, "\r\n");
  std::string text = stored;
  for (const std::string pattern :
       {"volumes.csv", "structures.csv", "atlas.csv", "/fmriprep", "*_xfm.nii.gz", "index.html",
        "review*.json", "/edited", "*_failed.json", "*_dseg.seg.nrrd", "*_dseg.tif", "*_slices.*",
        "*_report.js", "*_desc-bias_fieldmap.nii.gz"}) {
    if (std::ranges::count(lines, pattern) == 0)
      text += (text.empty() || text.ends_with('\n') ? "" : "\n") + pattern + '\n';
  }
  if (text != stored) write_text_file(folder / ".bidsignore", text);
  if (is_own) return;
  write_text_file(
      folder / kDescription,
      to_text({{"Name", "gpuseg tissue labels"},
               {"BIDSVersion", "1.10.0"},
               {"DatasetType", "derivative"},
               {"GeneratedBy", Json::array({{{"Name", "gpuseg"}, {"Version", GPUSEG_VERSION}}})}}));
}

}  // namespace gpuseg
