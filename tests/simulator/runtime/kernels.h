// This file lists the kernels that the program's nvcc objects have registered.
#pragma once

#include <string>
#include <vector>

namespace simulator {

/// Returns the demangled names of all registered kernels.
std::vector<std::string> registered_kernels();

}  // namespace simulator
