// BIDS datasets in, and BIDS derivatives out.
#pragma once

#include <filesystem>
#include <vector>

namespace gpuseg {

bool is_bids_dataset(const std::filesystem::path& path);

/// The T1 scans in its subjects' and sessions' `anat` folders, sorted. Throws InputError if there are none.
std::vector<std::filesystem::path> bids_t1_scans(const std::filesystem::path& dataset);

/// Makes `folder` a derivative dataset. Throws OutputError if it is a dataset that gpuseg did not make.
void start_bids_derivative(const std::filesystem::path& folder);

}  // namespace gpuseg
