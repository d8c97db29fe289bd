// What the simulator's tests share.
#pragma once

#include "kernels/image/mask.h"
#include "tests/simulator/simulator.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

/// Starts a test with fresh counts, and ends it with the settings as they were and no faulted device.
struct FreshSimulator {
  simulator::Settings& settings = simulator::settings();
  simulator::Counts& counts = simulator::counts();
  simulator::Settings saved = settings;

  /// CUB counts the devices once in a process, so its first call must see as many as any test will.
  FreshSimulator() {
    settings.devices = 8;
    const std::unique_ptr<Executor> gpu = first_gpu();
    measure(~Mask::none(*gpu, all_axes(1)));
    settings = saved;
    counts = {};
  }
  ~FreshSimulator() {
    simulator::clear_faults();
    settings = saved;
  }
};

}  // namespace gpuseg::test
