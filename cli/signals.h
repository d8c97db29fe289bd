// Lets a command that runs other programs clear up after Ctrl-C or a kill.
#pragma once

#include <stop_token>

namespace gpuseg::cli {

/// Returns a token that SIGINT, SIGTERM and SIGHUP trigger instead of ending the process. Call this before
/// any thread has started.
std::stop_token stop_on_signals();

}  // namespace gpuseg::cli
