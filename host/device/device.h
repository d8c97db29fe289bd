// This file chooses the processors for a run, and moves work to the CPU when a GPU fails.
#pragma once

#include <optional>
#include <string_view>

#include "gpuseg/settings.h"
#include "host/device/gpu.h"

namespace gpuseg {

/// A DeviceRequest is a parsed `device` setting: auto, cpu, cuda, or cuda: followed by a list of GPU numbers.
struct DeviceRequest {
  enum class Kind { kAuto, kCpu, kCuda };
  Kind kind = Kind::kAuto;
  std::vector<int> gpus;  // `gpus` lists the numbers of the GPUs to use. An empty list asks for all of them.

  static std::optional<DeviceRequest> parse(std::string_view text);
};

/// Returns the number of threads that a session asks for, which by default is all that are available.
int threads_of(const Session& session);

struct Device {
  std::optional<Gpu> gpu;
  int threads = 1;
  /// If the CPU stands in for a GPU, this gives the reason, such as "the GPU ran out of memory".
  std::string fallback_reason = {};

  /// Returns a name such as "cuda:0 (NVIDIA H100)", with the reason for any fallback to the CPU.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::unique_ptr<Executor> make_executor(Waiting waiting = Waiting::kSpins) const;
};

struct DeviceChoice {
  std::vector<Device> devices;  // The chosen devices are either the CPU alone or only GPUs.
  std::string problem;          // `problem` says why the CPU was chosen, or why a GPU was left out.
};

/// Returns up to `max_gpus` GPUs that can take work now. If there is none, `auto` returns the CPU. `cuda`
/// does so too if a GPU is merely full or has faulted in this process, and otherwise throws a DeviceError.
DeviceChoice choose_devices(const DeviceRequest& request, int threads, std::size_t max_gpus = SIZE_MAX);

/// A Workload estimates the CPU time for the part of some work that a GPU could do.
struct Workload {
  double core_seconds = 0;
  int scans = 1;  // This many scans can run side by side.

  /// Returns the workload of labelling `count` scans whose files have `bytes` bytes in all.
  static Workload of_scans(int count, u64 bytes);
};

/// A Meanwhile function does other work while the GPUs start. It can call its argument to ask if they are
/// ready.
using Meanwhile = std::function<void(const std::function<bool()>&)>;

/// Returns whether the CPU would take longer for this work than CUDA takes to start, so that `auto` needs a
/// GPU.
bool is_worth_a_gpu(const Workload& work, int threads);

/// Returns whether one core labels each scan before CUDA has started. `auto` then keeps the cores at work
/// meanwhile, so that it is not slower than `cpu`.
bool are_quicker_than_a_start(const Workload& work);

/// A Processor runs work on one device, and keeps its executor and that one's memory for the next work.
class Processor {
 public:
  using Work = std::function<void(Executor&, const Device&)>;

  explicit Processor(Device device, Waiting waiting = Waiting::kSpins)
      : device_(std::move(device)), waiting_(waiting) {}

  /// Calls `work` with an executor and its device. If that throws, the executor is dropped.
  void run(const Work& work);
  /// Runs the work. If the GPU fails in any way, returns the reason, and the caller repeats the work on the
  /// CPU, which gives the same results.
  std::optional<std::string> attempt(const Work& work);
  void trim() {
    if (executor_) executor_->trim();
  }

  [[nodiscard]] const Device& device() const { return device_; }
  /// Returns the message of the fault that ended this GPU's use, or an empty string if there was none.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  Device device_;
  Waiting waiting_;
  std::unique_ptr<Executor> executor_;
  std::string fault_;
};

/// Returns a processor for one call of the library. It is the one that the last call on that device left, if
/// that had as many threads, so that its stream, its weights and its memory are ready.
std::shared_ptr<Processor> borrow_processor(const Device& device);
/// Drops the processors that wait for a next call.
void drop_idle_processors();

}  // namespace gpuseg
