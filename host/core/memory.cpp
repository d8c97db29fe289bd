#include "host/core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <memory>

namespace gpuseg {

namespace fs = std::filesystem;

std::optional<std::size_t> control_group_limit(const fs::path& root) {
  std::optional<std::size_t> lowest;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line of /proc/self/cgroup is number:controllers:path, and version 2 names no controller.
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    // A container may see its own group as the root, so a missing folder is passed over.
    for (fs::path path = fs::path(group).relative_path();; path = path.parent_path()) {
      std::ifstream file(root / "sys/fs/cgroup" / controllers / path /
                         (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (std::size_t bytes = 0; file >> bytes) lowest = std::min(bytes, lowest.value_or(bytes));
      if (path.empty()) break;
    }
  }
  return lowest;
}

std::size_t memory_budget() {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::size_t budget =
      std::min(sysconf(_SC_PHYS_PAGES) * page / 4, control_group_limit().value_or(SIZE_MAX) / 2);
  // Resource limits count mapped memory, of which libraries and stacks have already taken some.
  std::size_t mapped = 0, unused = 0, data = 0;
  std::ifstream("/proc/self/statm") >> mapped >> unused >> unused >> unused >> unused >> data;
  for (const auto& [resource, pages] : {std::pair{RLIMIT_AS, mapped}, {RLIMIT_DATA, data}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      budget = std::min(budget, (limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur, pages * page)) / 2);
  }
  return budget;
}

void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void touch_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kSmallestPage = 4096;
  for (std::size_t at = 0; at < bytes; at += kSmallestPage) static_cast<volatile char*>(memory)[at] = 0;
}

}  // namespace gpuseg
