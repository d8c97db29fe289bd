// This file stands in for another array library on GPU 0, for the tests of arrays that are in GPU memory.
#include <cstring>

#include "tests/simulator/runtime/state.h"

namespace gpuseg::simulated {

using namespace simulator;

void* upload(const void* values, std::size_t bytes) {
  void* memory = nullptr;
  cudaMalloc(&memory, bytes);
  api_call([&](Runtime& r) {
    r.devices[0].legacy_stream.queue.emplace_back(
        [&r, memory, copy = std::string(static_cast<const char*>(values), bytes)] {
          std::memcpy(r.memory.locate(std::bit_cast<u64>(memory), copy.size(), Access::kWrite, 0),
                      copy.data(), copy.size());
        });
  });
  return memory;
}

int download(void* values, const void* memory, std::size_t bytes) {
  return api_call([&](Runtime& r) {
    std::memcpy(values, r.memory.locate(std::bit_cast<u64>(memory), bytes, Access::kRead, 0), bytes);
  });
}

}  // namespace gpuseg::simulated
