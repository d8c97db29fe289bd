// This file simulates the registration and the launch of kernels. nvcc's host code calls the functions with
// leading underscores, which the Toolkit declares in crt/host_runtime.h and crt/device_functions.h.
#include "tests/simulator/runtime/kernels.h"

#include <cxxabi.h>
#include <fatbinary_section.h>

#include <cstring>
#include <memory>
#include <span>

#include "tests/simulator/machine/grid.h"
#include "tests/simulator/runtime/state.h"

using namespace simulator;

namespace {

/// A Module holds the device code of one .cu file.
class Module {
 public:
  /// A fat binary has its length after a magic number and a version, and holds uncompressed PTX as a C
  /// string.
  explicit Module(const __fatBinC_Wrapper_t& wrapper) {
    const std::string_view bytes(reinterpret_cast<const char*>(wrapper.data + 2), wrapper.data[1]);
    if (const std::size_t start = bytes.find("\n.version "); start != std::string_view::npos)
      text_ = bytes.data() + start;
  }

  [[nodiscard]] int architecture() const {
    constexpr std::string_view kTarget = ".target sm_";
    if (text_.empty()) throw Fault("this build has no uncompressed PTX, which the simulator needs");
    return std::stoi(std::string(text_.substr(text_.find(kTarget) + kTarget.size(), 4)));
  }

  const ptx::Kernel& kernel(const std::string& symbol) {
    if (kernels_.empty() && architecture() > 0) kernels_ = ptx::parse(text_);
    return kernels_.at(symbol);
  }

 private:
  std::string_view text_;
  std::map<std::string, ptx::Kernel> kernels_;
};

struct Function {
  Module* module;
  std::string symbol;
  std::unique_ptr<Program> decoded = {};

  [[nodiscard]] std::string name() const {
    const std::unique_ptr<char, void (*)(void*)> plain(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return plain ? plain.get() : symbol;
  }
  const Program& program() {
    if (!decoded) decoded = std::make_unique<Program>(name(), module->kernel(symbol));
    return *decoded;
  }
};

/// Returns the registered kernels, by the address of each one's stub on the host.
std::map<const void*, Function>& functions() {
  static auto* const instance = new std::map<const void*, Function>;
  return *instance;
}

Function& function_at(Runtime& r, const void* stub) {
  require(functions().contains(stub), cudaErrorInvalidDeviceFunction);
  require(!settings().devices_without_code.contains(r.use_current_device()), cudaErrorNoKernelImageForDevice);
  require(!settings().driver_is_too_old, cudaErrorUnsupportedPtxVersion);
  return functions().at(stub);
}

std::size_t static_shared_bytes(const Program& program) {
  std::size_t bytes = 0;
  for (const Extent& array : program.shared_arrays) bytes += array.bytes;
  return bytes;
}

bool is_within_limits(const Launch& launch) {
  constexpr u32 kMaxBlocksAlongYZ = 65535;
  constexpr u32 kMaxThreadsAlongZ = 64;
  const auto& [program, blocks, threads, parameters, shared_bytes, device, cooperative] = launch;
  return blocks.count() > 0 && blocks.x <= INT32_MAX && std::max(blocks.y, blocks.z) <= kMaxBlocksAlongYZ &&
         threads.count() > 0 && threads.count() <= program->max_threads && threads.z <= kMaxThreadsAlongZ &&
         static_shared_bytes(*program) + shared_bytes <= kSharedBytesPerBlock;
}

/// Returns a kernel's occupancy. A setting stands in for the limit that registers would set, because PTX does
/// not tell how many registers a kernel takes.
u64 blocks_per_multiprocessor(u64 threads) { return settings().resident_threads / threads; }

cudaError_t queue_launch(const cudaLaunchConfig_t& config, const void* stub, void** arguments) {
  return api_call([&](Runtime& r) {
    const Program& program = function_at(r, stub).program();
    Launch launch{&program,
                  {config.gridDim.x, config.gridDim.y, config.gridDim.z},
                  {config.blockDim.x, config.blockDim.y, config.blockDim.z},
                  {},
                  config.dynamicSmemBytes,
                  r.use_current_device()};
    for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
      require(attribute.id == cudaLaunchAttributeCooperative);
      launch.cooperative = attribute.val.cooperative != 0;
    }
    require(r.use(config.stream).device == launch.device, cudaErrorInvalidResourceHandle);
    require(is_within_limits(launch), cudaErrorInvalidConfiguration);
    if (launch.cooperative) {
      require(!settings().uncooperative_devices.contains(launch.device), cudaErrorNotPermitted);
      require(launch.blocks.count() <= kMultiprocessors * blocks_per_multiprocessor(launch.threads.count()),
              cudaErrorCooperativeLaunchTooLarge);
    }
    const bool is_refused = ++counts().launches == settings().refused_launch;
    // CUB checks the launch that zeroes a histogram only after it has queued the next, which would then read
    // unwritten memory. A planted refusal must not cause a fault, so it moves on to that next launch.
    if (is_refused && program.name.find("DeviceHistogramInitKernel") != std::string::npos) {
      ++settings().refused_launch;
    } else {
      require(!is_refused, cudaErrorLaunchOutOfResources);
    }
    ++counts().kernels[program.name].launches;
    for (const auto& [offset, bytes] : program.parameters) {
      launch.parameters.resize(offset + bytes);
      std::memcpy(launch.parameters.data() + offset, *arguments++, bytes);
    }
    config.stream->queue.emplace_back([&r, launch]() mutable { run_grid(launch, r.memory); });
  });
}

thread_local cudaLaunchConfig_t pushed_configuration;

}  // namespace

std::vector<std::string> simulator::registered_kernels() {
  std::vector<std::string> names;
  for (const auto& [stub, function] : functions()) names.push_back(function.name());
  return names;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming,bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void* stub, dim3 blocks, dim3 threads, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return queue_launch({blocks, threads, shared_bytes, stream, nullptr, 0}, stub, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  return queue_launch(*config, stub, arguments);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return api_call([&](Runtime& r) {
    Function& function = function_at(r, stub);
    *attributes = {};
    attributes->ptxVersion = function.module->architecture();
    attributes->sharedSizeBytes = static_shared_bytes(function.program());
    attributes->maxThreadsPerBlock = static_cast<int>(function.program().max_threads);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                   std::size_t /*shared_bytes*/,
                                                                   unsigned /*flags*/) {
  return api_call([&](Runtime& r) {
    function_at(r, stub);
    *blocks = static_cast<int>(blocks_per_multiprocessor(threads));
  });
}

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new Module(*static_cast<__fatBinC_Wrapper_t*>(wrapper)));
}
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}
char __cudaInitModule(void** /*module*/) { return 1; }

/// CUB declares empty variables. A kernel that uses a global variable is refused when it is decoded.
void __cudaRegisterVar(void** /*module*/, char* /*host*/, char* /*device*/, const char* /*name*/,
                       int /*external*/, std::size_t /*bytes*/, int /*constant*/, int /*global*/) {}

void __cudaRegisterFunction(void** module, const char* stub, char* /*device*/, const char* symbol,
                            int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/, dim3* /*threads*/,
                            dim3* /*blocks*/, int* /*warp_size*/) {
  functions().emplace(stub, Function{reinterpret_cast<Module*>(module), symbol});
}

unsigned __cudaPushCallConfiguration(dim3 blocks, dim3 threads, std::size_t shared_bytes,
                                     cudaStream_t stream) {
  pushed_configuration = {blocks, threads, shared_bytes, stream, nullptr, 0};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* blocks, dim3* threads, std::size_t* shared_bytes, void* stream) {
  *blocks = pushed_configuration.gridDim;
  *threads = pushed_configuration.blockDim;
  *shared_bytes = pushed_configuration.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = pushed_configuration.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, blocks, threads, arguments, shared_bytes, stream);
}
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming,bugprone-reserved-identifier)
