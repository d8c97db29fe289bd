// Implements the calls that describe this build and the machine's processors.
#include "host/api/self_check.h"
#include "host/api/session.h"
#include "host/device/cpu_executor.h"
#include "host/study/sidecar.h"
#include "kernels/core/vectorised.h"

namespace gpuseg {
namespace {

DeviceInfo describe(const Device& device, bool check) {
  DeviceInfo info{"cpu", device.describe()};
  if (const auto& gpu = device.gpu)
    info = {fmt::format("cuda:{}", gpu->index), device.describe(),
            fmt::format("{}.{}", gpu->major, gpu->minor), gpu->memory_bytes};
  if (check) {
    CpuExecutor baseline(device.gpu ? device.threads : 1);
    info.checks = check_against(baseline, *device.make_executor());
  }
  return info;
}

}  // namespace

DeviceList list_devices(bool check, const Session& session) try {
  const int threads = threads_of(session);
  const auto [usable, problem] = choose_devices({}, threads);
  DeviceList list{{describe({std::nullopt, threads}, check)}, problem + usable[0].fallback_reason};
  for (const Device& device : usable) {
    throw_if_stopped(session.stop);
    if (device.gpu) list.devices.push_back(describe(device, check));
  }
  return list;
} catch (...) {
  api::rethrow_typed();
}

std::string describe_build() {
  return fmt::format(
      "gpuseg {}\n"
      "GPU: {}\n"
      "CPU: {} on this processor\n"
      "Reads: NIfTI, DICOM, TIFF stacks, TIFF, PNG, BMP or JPEG slices, zip, NRRD, MetaImage, Scanco ISQ and "
      "AIM, VGI, Amira, MGZ, raw\n"
      "Stores: results in format {}, models in format {}",
      GPUSEG_VERSION, GPUSEG_GPU_SUPPORT, name_of(best_instruction_set()), kResultFormat,
      brain::kModelFormat);
}

}  // namespace gpuseg
