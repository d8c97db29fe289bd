// The CUDA simulator is a PTX interpreter behind a stand-in for the CUDA runtime. This file has its settings
// and counters, and docs/simulator.md says what it checks.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

namespace simulator {

/// The simulator runs a launch's blocks, and a block's warps between barriers, in this order. kShuffled also
/// interleaves the streams.
enum class Order : std::uint8_t { kForwards, kBackwards, kShuffled };

struct Settings {
  Order order = Order::kShuffled;
  int devices = 1;                                   // With 0 devices, the machine has no driver.
  std::size_t memory_bytes = std::size_t{80} << 30;  // Each device has this much memory.
  std::size_t foreign_bytes = 0;          // Other processes hold this much of each device's memory.
  std::set<int> busy_devices;             // Another process holds these devices in exclusive mode.
  std::set<int> devices_without_code;     // The build has no code for these devices.
  std::set<int> uncooperative_devices;    // These devices cannot launch cooperative kernels.
  bool driver_is_too_old = false;         // The driver cannot compile PTX of this toolkit.
  int resident_threads = 1024;            // A multiprocessor holds this many threads of a kernel at once.
  std::int64_t failing_allocation = 0;    // The allocation with this number, counted from 1, fails.
  std::int64_t refused_launch = 0;        // The launch with this number is refused, without a fault.
  std::size_t faulting_upload_bytes = 0;  // An upload of exactly this size faults its device.
  std::string removed_barrier;            // This barrier, named as in Counts::barriers, has no effect.
};

struct KernelCounts {
  std::int64_t launches = 0;
  std::int64_t warp_instructions = 0;
  // This counts 32 bytes for each sector of global memory that a warp instruction touches.
  std::int64_t sector_bytes = 0;
};

struct Counts : KernelCounts {
  std::int64_t waits = 0;  // The host blocked this often on work that it had queued.
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
  std::int64_t allocations = 0;
  std::int64_t peak_bytes = 0;
  std::int64_t pinned_allocations = 0;
  std::map<std::string, KernelCounts> kernels;  // The keys are the kernels' demangled names.
  std::set<std::string> barriers;               // These are the barriers that any block reached.
};

/// The settings and the counts must not be used while another thread calls CUDA. The settings start from the
/// JSON object in the environment variable GPUSEG_SIMULATOR_SETTINGS.
Settings& settings();
Counts& counts();

/// Returns the process's CPU time on all threads, less what it has spent inside the simulator. That is what
/// its work would cost if the GPU were infinitely fast.
double host_seconds();

/// Returns the bytes of device memory that are allocated now, on all devices together.
std::size_t bytes_in_use();

/// Makes faulted devices usable again, which on a real machine takes a new process.
void clear_faults();

}  // namespace simulator

/// The simulated library exports `upload` and `download`, so that Python's tests can call them.
namespace gpuseg::simulated {

/// Allocates GPU memory and queues a copy to it on the legacy default stream. The copy happens only once
/// another stream waits for it.
[[gnu::visibility("default")]] void* upload(const void* values, std::size_t bytes);
/// Copies GPU memory to the host without waiting for any stream, and returns a cudaError_t.
[[gnu::visibility("default")]] int download(void* values, const void* memory, std::size_t bytes);

}  // namespace gpuseg::simulated
