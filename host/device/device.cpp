#include "host/device/device.h"

#include <algorithm>
#include <charconv>
#include <future>
#include <map>
#include <mutex>

#include "host/core/error.h"
#include "host/device/cpu_executor.h"
#include "kernels/core/cuda_error.h"
#include "kernels/core/vectorised.h"

namespace gpuseg {
namespace {

constexpr double kStartSeconds = 0.5;  // CUDA takes about this long to start.

/// The key of an idle processor is its GPU's number, or −1 for the CPU.
struct IdleProcessors {
  std::mutex mutex;
  std::map<int, std::unique_ptr<Processor>> by_gpu;
};

/// They are never destroyed, since CUDA may be unloaded before static objects are.
IdleProcessors& idle_processors() {
  static auto* const idle = new IdleProcessors;
  return *idle;
}

/// Stores a processor as a device's idle one, and returns the one that was there.
std::unique_ptr<Processor> exchange_idle(const Device& device, std::unique_ptr<Processor> processor) {
  const std::lock_guard lock(idle_processors().mutex);
  return std::exchange(idle_processors().by_gpu[device.gpu ? device.gpu->index : -1], std::move(processor));
}

}  // namespace

std::optional<DeviceRequest> DeviceRequest::parse(std::string_view text) {
  if (text == "auto") return DeviceRequest{Kind::kAuto, {}};
  if (text == "cpu") return DeviceRequest{Kind::kCpu, {}};
  if (!text.starts_with("cuda")) return std::nullopt;
  DeviceRequest request{Kind::kCuda, {}};
  const char* end = text.data() + text.size();
  for (const char* at = text.data() + 4; at != end;) {
    int index = -1;
    if (*at != (request.gpus.empty() ? ':' : ',')) return std::nullopt;
    at = std::from_chars(at + 1, end, index).ptr;
    if (index < 0) return std::nullopt;
    request.gpus.push_back(index);
  }
  return request;
}

int threads_of(const Session& session) {
  require_range("threads", session.threads, 0, kMaxThreads);
  return session.threads > 0 ? session.threads : available_threads();
}

std::string Device::describe() const {
  if (gpu) return fmt::format("cuda:{} ({})", gpu->index, gpu->name);
  return fmt::format("cpu ({} thread{}, {}){}", threads, threads == 1 ? "" : "s",
                     name_of(active_instruction_set()),
                     fallback_reason.empty() ? "" : ", as " + fallback_reason);
}

std::unique_ptr<Executor> Device::make_executor(Waiting waiting) const {
  return gpu ? make_cuda_executor(gpu->index, threads, waiting) : std::make_unique<CpuExecutor>(threads);
}

DeviceChoice choose_devices(const DeviceRequest& request, int threads, std::size_t max_gpus) {
  if (request.kind == DeviceRequest::Kind::kCpu) return {{{std::nullopt, threads}}, ""};
  auto [gpus, problem] = find_gpus();
  for (const int index : request.gpus) {
    if (!gpus.empty() && std::ranges::count(gpus, index, &Gpu::index) == 0)
      throw DeviceError(fmt::format("there is no usable GPU number {}; `gpuseg devices` lists them", index));
  }
  std::erase_if(gpus, [&](const Gpu& gpu) {
    return !request.gpus.empty() && std::ranges::count(request.gpus, gpu.index) == 0;
  });
  // A context takes a few tenths of a second to make, so the GPUs that are sure to be needed start side by
  // side.
  std::vector<std::future<void>> probes;
  probes.reserve(gpus.size());
  for (const Gpu& gpu : gpus)
    probes.push_back(
        std::async(!probes.empty() && probes.size() < max_gpus ? std::launch::async : std::launch::deferred,
                   probe_gpu, gpu.index));
  std::vector<Device> devices;
  bool may_fall_back = false;
  for (auto probe = probes.begin(); const Gpu& gpu : gpus) {
    if (devices.size() == max_gpus) break;
    try {
      (probe++)->get();
      devices.push_back({gpu, threads});
    } catch (const CudaError& error) {
      may_fall_back = may_fall_back || dynamic_cast<const GpuFault*>(&error) != nullptr ||
                      dynamic_cast<const GpuOutOfMemory*>(&error) != nullptr;
      problem +=
          fmt::format("{}cuda:{} cannot be used: {}", problem.empty() ? "" : "; ", gpu.index, error.what());
    }
  }
  if (!devices.empty()) return {devices, problem};
  if (request.kind == DeviceRequest::Kind::kCuda && !may_fall_back)
    throw DeviceError(fmt::format("no usable GPU: {}; set `device` to cpu", problem));
  if (gpus.empty()) return {{{std::nullopt, threads}}, problem};
  return {{{std::nullopt, threads, problem}}, ""};
}

Workload Workload::of_scans(int count, u64 bytes) {
  constexpr double kPerScan = 0.3;
  constexpr double kPerByte = 1.5e-9;
  return {kPerScan * count + kPerByte * static_cast<double>(bytes), count};
}

bool is_worth_a_gpu(const Workload& work, int threads) {
  // The estimate of the CPU's time counts at most this many threads for each scan, since more gain little.
  constexpr int kThreadsPerScan = 8;
  if (work.core_seconds == 0) return false;
  return work.core_seconds / min(threads, kThreadsPerScan * work.scans) > kStartSeconds;
}

bool are_quicker_than_a_start(const Workload& work) { return work.core_seconds < kStartSeconds * work.scans; }

void Processor::run(const Work& work) {
  std::unique_ptr<Executor> executor = executor_ ? std::move(executor_) : device_.make_executor(waiting_);
  work(*executor, device_);
  executor_ = std::move(executor);
}

std::optional<std::string> Processor::attempt(const Work& work) try {
  run(work);
  return std::nullopt;
} catch (const GpuOutOfMemory&) {
  return "the GPU ran out of memory";
} catch (const GpuFault& error) {
  return fault_ = error.what();
} catch (const CudaError& error) {
  return error.what();
}

std::shared_ptr<Processor> borrow_processor(const Device& device) {
  std::unique_ptr<Processor> processor = exchange_idle(device, nullptr);
  if (!processor || processor->device().threads != device.threads ||
      processor->device().fallback_reason != device.fallback_reason)
    processor = std::make_unique<Processor>(device);
  return {processor.release(), [device](Processor* done) {
            done->trim();
            exchange_idle(device, std::unique_ptr<Processor>(done));
          }};
}

void drop_idle_processors() {
  const std::lock_guard lock(idle_processors().mutex);
  idle_processors().by_gpu.clear();
}

}  // namespace gpuseg
