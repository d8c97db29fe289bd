// Reads the limits that Linux control groups set on the process, as a container or Slurm does. Each function
// returns the lowest limit of the process's groups and their ancestors, in either version of control groups.
// `root` is the folder that holds proc and sys.
#pragma once

#include <filesystem>
#include <optional>

namespace gpuseg {

/// Returns the limit on memory in bytes.
std::optional<std::size_t> memory_limit(const std::filesystem::path& root = "/");

/// Returns the quota of processor time as a number of cores, rounded up.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace gpuseg
