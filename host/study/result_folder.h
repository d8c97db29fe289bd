// Finds the records in a result folder, and clears up after runs that were killed.
#pragma once

#include <map>

#include "host/study/sidecar.h"

namespace gpuseg {

/// The files in a folder and in its BIDS subject folders, hidden ones too, sorted.
std::vector<std::filesystem::path> files_in_tree(const std::filesystem::path& folder);

/// By NAME, with any BIDS folders in front.
std::map<std::string, Sidecar> read_sidecars(const std::filesystem::path& folder);
std::map<std::string, Failure> read_failures(const std::filesystem::path& folder);

/// Whether the folder holds labels or a sidecar of this name.
bool has_results(const std::filesystem::path& folder, const std::string& name);
/// The files that a sidecar lists. `beginning` is the path that they all begin with.
std::vector<std::filesystem::path> files_of(const Sidecar& sidecar, const std::string& beginning);

/// Writes the failure for the table, unless results of this name exist or the folder cannot be written.
void record_failure(const std::filesystem::path& folder, const std::string& name, const Failure& failure);
/// Removes what killed runs left half written. Runs that are still going are not disturbed.
void clear_abandoned(const std::filesystem::path& folder);

}  // namespace gpuseg
