// Every call of the library gets its device, its stop token and its types of exception from here.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/core/error.h"
#include "host/device/device.h"

namespace gpuseg::api {

void report_progress(const Session& session, const Progress& progress);

/// Returns up to `max_gpus` GPUs, or the CPU, and tells the session's `notice` which and why. `meanwhile`
/// runs while the GPUs start, and can ask whether they have.
std::vector<Device> devices_of(const Session& session, std::size_t max_gpus, const Workload& work,
                               const Meanwhile& meanwhile = {});

using Work = Processor::Work;

/// Runs `work` on the device, with an executor that throws Cancelled once the session is stopped. If a GPU
/// fails, the work is done again on the CPU.
void run_on(const Device& chosen, const Session& session, const Work& work);
/// Chooses the session's device for this workload, and runs `work` there as `run_on` does.
void run_in(const Session& session, const Workload& workload, const Work& work);
/// Runs `work` to its end on the GPU that holds the input, with no fallback to the CPU.
void run_beside_input(int gpu, const Session& session, const Work& work);

template <class T>
GpuVolume gpu_volume(int gpu, i64 voxels) {
  return {allocate_result(gpu, voxels * sizeof(T)),
          std::is_same_v<T, float> ? "float32" : "uint" + std::to_string(CHAR_BIT * sizeof(T))};
}

/// Throws the exception that is being handled again, as one of the types of errors.h. Each public function is
/// a function-try-block that ends in this.
[[noreturn]] void rethrow_typed();

}  // namespace gpuseg::api
