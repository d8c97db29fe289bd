// This file simulates the runtime's devices, contexts, streams and events.
#include <cuda.h>

#include <cstring>

#include "tests/simulator/runtime/state.h"

using namespace simulator;

namespace {

void require_device(int device) {
  require(device >= 0 && device < settings().devices, cudaErrorInvalidDevice);
}

/// A context's handle is the address of its device's state.
CUresult get_context(CUcontext* context) {
  *context =
      current_context() ? reinterpret_cast<CUcontext>(&runtime().devices.at(*current_context())) : nullptr;
  return CUDA_SUCCESS;
}

CUresult set_context(CUcontext context) {
  current_context().reset();
  if (context != nullptr)
    current_context() = reinterpret_cast<DeviceState*>(context) - runtime().devices.data();
  return CUDA_SUCCESS;
}

cudaError_t find_driver_function(std::string_view name, void** function) {
  return api_call([&](Runtime& /*r*/) {
    require(name == "cuCtxGetCurrent" || name == "cuCtxSetCurrent");
    *function = name == "cuCtxGetCurrent" ? reinterpret_cast<void*>(get_context)
                                          : reinterpret_cast<void*>(set_context);
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA names its parameters in another
// style.

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  return find_driver_function(name, function);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*result*/) {
  return find_driver_function(name, function);
}
#endif

cudaError_t cudaGetDeviceCount(int* count) {
  return api_call([&](Runtime& /*r*/) {
    require(settings().devices > 0, cudaErrorInsufficientDriver);
    *count = settings().devices;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return api_call([&](Runtime& /*r*/) {
    require_device(device);
    *properties = {};
    std::strncpy(properties->name, "Simulated NVIDIA H100", sizeof properties->name - 1);
    properties->major = 9;
    properties->totalGlobalMem = settings().memory_bytes;
    properties->multiProcessorCount = kMultiprocessors;
    properties->memoryPoolsSupported = 1;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call([&](Runtime& /*r*/) {
    const std::map<cudaDeviceAttr, int> values{
        {cudaDevAttrCooperativeLaunch, settings().uncooperative_devices.contains(device) ? 0 : 1},
        {cudaDevAttrMultiProcessorCount, kMultiprocessors},
        {cudaDevAttrComputeCapabilityMajor, 9},
        {cudaDevAttrComputeCapabilityMinor, 0},
        {cudaDevAttrMaxGridDimX, INT32_MAX},
        {cudaDevAttrMaxSharedMemoryPerBlock, kSharedBytesPerBlock}};
    require_device(device);
    if (!values.contains(attribute)) throw Fault("unknown device attribute {}", static_cast<int>(attribute));
    *value = values.at(attribute);
  });
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_context().value_or(0);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return api_call([&](Runtime& r) {
    require_device(device);
    require(!settings().busy_devices.contains(device), cudaErrorDevicesUnavailable);
    r.devices[device].has_context = true;
    current_context() = device;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return api_call(
      [&](Runtime& r) { r.streams.push_back(*stream = new CUstream_st{r.use_current_device()}); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api_call([&](Runtime& r) { r.wait_for(r.use(stream), stream->end()); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call([&](Runtime& r) {
    r.advance(*stream, stream->end());
    require(std::erase(r.streams, stream) > 0, cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return api_call([&](Runtime& r) {
    r.use(stream).queue.emplace_back([&r, recorded = *event] {
      if (recorded.stream != nullptr) r.advance(*recorded.stream, recorded.position);
    });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return api_call([&](Runtime& r) { *event = new CUevent_st{r.use_current_device()}; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api_call([&](Runtime& r) {
    if (stream == nullptr)
      stream = &r.devices[r.use_current_device()].legacy_stream;
    else
      require(r.use(stream).device == event->device, cudaErrorInvalidResourceHandle);
    *event = {event->device, stream, stream->end()};
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api_call([&](Runtime& r) {
    if (event->stream != nullptr) r.wait_for(*event->stream, event->position);
  });
}

/// An event counts as complete only once the host has waited for it, so code must not rely on a query
/// succeeding.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  const std::lock_guard lock(runtime().mutex);
  return event->stream == nullptr || event->stream->awaited >= event->position ? cudaSuccess
                                                                               : cudaErrorNotReady;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
