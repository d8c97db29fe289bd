// What every call of the library shares: its device, its stop token, and the types of its exceptions.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/core/error.h"
#include "host/device/device.h"

namespace gpuseg::api {

void throw_if_stopped(const std::stop_token& stop);
void report_progress(const Session& session, const Progress& progress);

int threads_of(const Session& session);
/// Up to `max_gpus` GPUs, or the CPU. The session's `notice` is told which, and why.
std::vector<Device> devices_of(const Session& session, std::size_t max_gpus);

/// Runs `work` on the session's device, with an executor that throws Cancelled once the session is stopped.
/// If a GPU fails, the work is done again on the CPU.
void run_in(const Session& session, const std::function<void(Executor&, const Device&)>& work);

/// Throws the exception that is being handled again, as one of the types of errors.h. Each public function is
/// a function-try-block that ends in this.
[[noreturn]] void rethrow_typed();

}  // namespace gpuseg::api
