// Finds the scans in BIDS datasets, and makes result folders into BIDS derivatives.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpuseg {

bool is_bids_dataset(const std::filesystem::path& path);
/// Returns whether the path is a subject's folder inside a BIDS dataset.
bool is_bids_subject(const std::filesystem::path& path);
/// Returns whether the folder is a derivative dataset that gpuseg made.
bool is_own_derivative(const std::filesystem::path& folder);

/// Returns the sorted T1 scans of a dataset or a subject's folder, or only those of the given `participants`.
/// Throws InputError if there are no scans, or if a given participant has none.
std::vector<std::filesystem::path> bids_t1_scans(const std::filesystem::path& folder,
                                                 const std::vector<std::string>& participants);

/// Returns the result name of a scan in a subject's `anat` folder, such as "sub-1/anat/sub-1", or else null.
/// The scan's `desc` entity is dropped, or is appended to `rec` if another scan differs only in `desc`.
std::optional<std::string> bids_name(const std::filesystem::path& scan);

/// Returns the `participant_id` and the `session_id` in a result name from `bids_name`. Either may be empty.
std::pair<std::string, std::string> bids_ids(const std::string& name);

/// Returns the name of a template's space: the `tpl-` entity of its file's name, or else "template".
std::string space_name(const std::filesystem::path& template_file);
/// Returns the sidecar that BIDS requires of a map in the space of this template.
std::string spatial_reference(const std::filesystem::path& template_file);
/// Returns the sidecar that BIDS requires of a derived T1w image.
std::string skull_stripped(bool is_stripped);

/// Makes `folder` a derivative dataset. Throws OutputError if it is a dataset that gpuseg did not make.
void start_bids_derivative(const std::filesystem::path& folder);

}  // namespace gpuseg
