#include "host/core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <memory>

#include "host/core/control_groups.h"

namespace gpuseg {

std::size_t memory_budget() {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::size_t budget = std::min(sysconf(_SC_PHYS_PAGES) * page / 4, memory_limit().value_or(SIZE_MAX) / 2);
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
