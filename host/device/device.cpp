#include "host/device/device.h"

#include <algorithm>
#include <charconv>

#include "host/core/error.h"
#include "host/device/cpu_executor.h"
#include "kernels/core/cuda_error.h"
#include "kernels/core/vectorised.h"

namespace gpuseg {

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

std::string Device::describe() const {
  if (gpu) return fmt::format("cuda:{} ({})", gpu->index, gpu->name);
  return fmt::format("cpu ({} thread{}, {}){}", threads, threads == 1 ? "" : "s",
                     name_of(active_instruction_set()),
                     fallback_reason.empty() ? "" : ", as " + fallback_reason);
}

std::unique_ptr<Executor> Device::make_executor() const {
  return gpu ? make_cuda_executor(gpu->index, threads) : std::make_unique<CpuExecutor>(threads);
}

DeviceChoice choose_devices(const DeviceRequest& request, int threads, std::size_t max_gpus) {
  if (request.kind == DeviceRequest::Kind::kCpu) return {{{std::nullopt, threads}}, ""};
  auto [gpus, problem] = find_gpus();
  for (const int index : request.gpus) {
    if (!gpus.empty() && std::ranges::count(gpus, index, &Gpu::index) == 0)
      throw DeviceError(fmt::format("there is no usable GPU number {}; `gpuseg devices` lists them", index));
  }
  std::vector<Device> devices;
  bool may_fall_back = false;
  for (const Gpu& gpu : gpus) {
    if (devices.size() == max_gpus ||
        (!request.gpus.empty() && std::ranges::count(request.gpus, gpu.index) == 0))
      continue;
    try {
      probe_gpu(gpu.index);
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
  constexpr double kStartSeconds = 0.5;
  // The estimate of the CPU's time counts at most this many threads for each scan, since more gain little.
  constexpr int kThreadsPerScan = 8;
  if (work.core_seconds == 0) return false;
  return work.core_seconds / min(threads, kThreadsPerScan * work.scans) > kStartSeconds;
}

void Processor::run(const std::function<void(Executor&, const Device&)>& work) {
  Device cpu{std::nullopt, device_.threads};
  try {
    std::unique_ptr<Executor> executor = executor_ ? std::move(executor_) : device_.make_executor();
    work(*executor, device_);
    executor_ = std::move(executor);
    return;
  } catch (const GpuOutOfMemory&) {
    cpu.fallback_reason = "the GPU ran out of memory";
  } catch (const GpuFault& error) {
    fault_ = error.what();
    cpu.fallback_reason = fault_;
    device_ = cpu;
  } catch (const CudaError& error) {
    cpu.fallback_reason = error.what();
  }
  work(*cpu.make_executor(), cpu);
}

void Processor::reset(int threads) {
  executor_.reset();
  device_.threads = threads;
}

}  // namespace gpuseg
