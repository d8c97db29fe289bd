#include "tests/simulator/runtime/state.h"

#include <atomic>
#include <ctime>
#include <random>
#include <utility>

namespace simulator {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

std::atomic<std::int64_t> simulated_nanoseconds = 0;

std::int64_t nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Counts this thread's CPU time as the simulator's while it lives. Kernels and copies run on the thread that
/// waits.
struct SimulatedTime {
  std::int64_t start = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  ~SimulatedTime() { simulated_nanoseconds += nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - start; }
};

void step(Runtime& r, CUstream_st& stream) {
  const std::function<void()> work = std::move(stream.queue.front());
  stream.queue.pop_front();
  ++stream.done;
  try {
    if (!r.devices[stream.device].faulted) work();
  } catch (const Fault& fault) {
    r.fault = fault.what();
    r.devices[stream.device].faulted = true;
  }
}

}  // namespace

Runtime& runtime() {
  // The runtime outlives the static objects whose destructors call CUDA.
  static auto* const instance = new Runtime;
  return *instance;
}

std::optional<int>& current_context() {
  thread_local std::optional<int> device;
  return device;
}

int Runtime::use_current_device() {
  const int device = current_context().value_or(0);
  require(settings().devices > 0, cudaErrorInsufficientDriver);
  require(!settings().busy_devices.contains(device), cudaErrorDevicesUnavailable);
  require(!devices[device].faulted, cudaErrorLaunchFailure);
  devices[device].has_context = true;
  current_context() = device;
  return device;
}

CUstream_st& Runtime::use(cudaStream_t stream) {
  require(std::count(streams.begin(), streams.end(), stream) > 0, cudaErrorInvalidResourceHandle);
  use_current_device();
  require(!devices[stream->device].faulted, cudaErrorLaunchFailure);
  return *stream;
}

void Runtime::advance(CUstream_st& stream, std::uint64_t position) {
  while (stream.done < position) step(*this, stream);
}

void Runtime::wait_for(CUstream_st& stream, std::uint64_t position) {
  static std::minstd_rand random;
  if (std::exchange(stream.awaited, std::max(stream.awaited, position)) < position) ++counts().waits;
  while (stream.done < position) {
    CUstream_st& any = *streams[random() % streams.size()];
    step(*this, settings().order == Order::kShuffled && !any.queue.empty() ? any : stream);
  }
  require(!devices[stream.device].faulted, cudaErrorLaunchFailure);
}

cudaError_t api_call(const std::function<void(Runtime&)>& body) {
  const SimulatedTime time;
  Runtime& r = runtime();
  const std::lock_guard lock(r.mutex);
  try {
    body(r);
    return cudaSuccess;
  } catch (const cudaError_t& error) {
    return last_error = error;
  } catch (const Fault& fault) {
    r.fault = fault.what();
    return last_error = cudaErrorNotSupported;
  }
}

double host_seconds() {
  return 1e-9 * static_cast<double>(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - simulated_nanoseconds);
}

std::size_t bytes_in_use() {
  std::size_t bytes = 0;
  for (const DeviceState& device : runtime().devices) bytes += device.bytes_in_use;
  return bytes;
}

void clear_faults() {
  for (CUstream_st* stream : runtime().streams) runtime().advance(*stream, stream->end());
  for (DeviceState& device : runtime().devices) device.faulted = false;
}

}  // namespace simulator

cudaError_t cudaGetLastError() { return std::exchange(simulator::last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return simulator::last_error; }

const char* cudaGetErrorString(cudaError_t error) {
  thread_local std::string text;
  const std::lock_guard lock(simulator::runtime().mutex);
  switch (error) {
    case cudaErrorLaunchFailure:
    case cudaErrorNotSupported:
      return (text = simulator::runtime().fault).c_str();
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorDevicesUnavailable:
      return "the device is busy or unavailable";
    case cudaErrorNoKernelImageForDevice:
      return "no kernel image is available for the device";
    case cudaErrorInvalidConfiguration:
      return "invalid launch configuration";
    default:
      return (text = fmt::format("CUDA error {}", static_cast<int>(error))).c_str();
  }
}

const char* cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }
