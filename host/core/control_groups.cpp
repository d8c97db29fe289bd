#include "host/core/control_groups.h"

#include <climits>
#include <fstream>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Returns the folders of the process's groups for a controller, and those of their ancestors. Some may not
/// exist, since a container may see its own group as the root.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is number:controllers:path. Version 1 lists the controllers with commas, and version 2 has
  // none.
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)
      continue;
    for (fs::path path = fs::path(group).relative_path();; path = path.parent_path()) {
      folders.push_back(root / "sys/fs/cgroup" / (is_version_2 ? "" : controller) / path);
      if (path.empty()) break;
    }
  }
  return folders;
}

}  // namespace

std::optional<std::size_t> memory_limit(const fs::path& root) {
  std::optional<std::size_t> lowest;
  for (const fs::path& folder : group_folders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::size_t bytes = 0; std::ifstream(folder / name) >> bytes)
        lowest = min(bytes, lowest.value_or(bytes));
    }
  }
  return lowest;
}

std::optional<int> cpu_quota(const fs::path& root) {
  std::optional<int> lowest;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    // A group may run for `quota` microseconds in each `period`. One without a limit states "max" or -1.
    i64 quota = 0;
    i64 period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
    if (quota <= 0 || period <= 0) continue;
    const auto cores = static_cast<int>(min<i64>(ceil_div(quota, period), INT_MAX));
    lowest = min(cores, lowest.value_or(cores));
  }
  return lowest;
}

}  // namespace gpuseg
