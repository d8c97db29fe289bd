// Finds how much of the host's memory the process may use, and prepares large buffers.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

namespace gpuseg {

/// Returns the bytes that scans may take at once: a quarter of the machine's memory, and at most half of what
/// the process's control group and resource limits allow.
std::size_t memory_budget();

/// Returns the lowest memory limit in bytes of the process's control groups and their ancestors. `root` is
/// the folder that holds proc and sys.
std::optional<std::size_t> control_group_limit(const std::filesystem::path& root = "/");

/// Asks for huge pages for memory that has not been touched yet. Touching it is then several times quicker.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// Writes a zero to each page of the memory, so that the system provides the pages now.
void touch_pages(void* memory, std::size_t bytes);

template <class T>
void reserve_huge(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
}

}  // namespace gpuseg
