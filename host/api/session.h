// The processor of one call of the library.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/device/device.h"

namespace gpuseg::api {

void throw_if_stopped(const std::stop_token& stop);

Device device_of(const Session& session);

/// Gives `work` an executor that throws once the session is stopped, and its description. If a GPU fails,
/// the work is done again on the CPU, which gives the same results.
void run_in(const Session& session, const std::function<void(Executor&, const std::string& device)>& work);

}  // namespace gpuseg::api
