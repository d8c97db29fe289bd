// The kernels that the program's nvcc objects have registered.
#pragma once

#include <string>
#include <vector>

namespace simulator {

/// Their demangled names.
std::vector<std::string> registered_kernels();

}  // namespace simulator
