// This file has the fixture that the simulator's tests share.
#pragma once

#include "host/device/device.h"
#include "kernels/image/mask.h"
#include "tests/simulator/simulator.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

/// This fixture starts a test with fresh counts. Afterwards it restores the settings and clears any fault.
struct FreshSimulator {
  simulator::Settings& settings = simulator::settings();
  simulator::Counts& counts = simulator::counts();
  simulator::Settings saved = settings;

  FreshSimulator() {
    drop_idle_processors();
    counts = {};
  }
  ~FreshSimulator() {
    simulator::clear_faults();
    drop_idle_processors();
    settings = saved;
  }
};

}  // namespace gpuseg::test
