// This file reads the simulator's settings from an environment variable, and writes its counts to a file at
// exit.
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/simulator/runtime/kernels.h"
#include "tests/simulator/simulator.h"

namespace simulator {

NLOHMANN_JSON_SERIALIZE_ENUM(Order, {{Order::kShuffled, "shuffled"},
                                     {Order::kForwards, "forwards"},
                                     {Order::kBackwards, "backwards"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings, order, devices, memory_bytes, foreign_bytes,
                                                busy_devices, devices_without_code, uncooperative_devices,
                                                driver_is_too_old, resident_threads, failing_allocation,
                                                refused_launch, faulting_upload_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelCounts, launches, warp_instructions, sector_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counts, launches, waits, warp_instructions, sector_bytes, uploaded_bytes,
                                   downloaded_bytes, allocations, peak_bytes, pinned_allocations, kernels)

namespace {

/// Writes the counts as JSON, including those of the kernels that were never launched.
[[gnu::destructor]] void write_counts() {
  const char* path = std::getenv("GPUSEG_SIMULATOR_COUNTS");
  if (path == nullptr) return;
  const double seconds = host_seconds();
  for (const std::string& name : registered_kernels()) counts().kernels.try_emplace(name);
  std::ofstream file(path);
  nlohmann::json json = counts();
  json["host_seconds"] = seconds;
  if (!(file << json.dump(2) << '\n' << std::flush)) std::perror(path);
}

}  // namespace

// The settings and the counts are never destroyed, since static objects call CUDA in their destructors.
Settings& settings() {
  static auto* const instance = [] {
    const char* text = std::getenv("GPUSEG_SIMULATOR_SETTINGS");
    return new Settings(nlohmann::json::parse(text != nullptr ? text : "{}").get<Settings>());
  }();
  return *instance;
}

Counts& counts() {
  static auto* const instance = new Counts;
  return *instance;
}

}  // namespace simulator
