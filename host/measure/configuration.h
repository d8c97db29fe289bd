// Works out how the canals of one root relate: their configuration, junctions and isthmuses.
#pragma once

#include <span>

#include "gpuseg/results.h"
#include "host/measure/canal_system.h"

namespace gpuseg {

/// Sets the configuration, junctions and isthmuses of `root`, which must have an entry for each of `canals`.
/// The root's tip lies `apex_section` sections below the neck.
void relate_canals(std::span<const MainCanal> canals, const CanalSystem& system, float apex_section,
                   Root& root);

}  // namespace gpuseg
