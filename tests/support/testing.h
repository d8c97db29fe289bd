// Macros and helpers for test cases that run on both the CPU and the GPU.
#pragma once

#include <doctest/doctest.h>

#include "host/device/cpu_executor.h"
#include "host/device/gpu.h"
#include "host/labels/label_runs.h"
#include "kernels/core/vectorised.h"
#include "tests/support/grids.h"

namespace gpuseg::test {

/// These grid sizes test the kernels' edge cases. No side is a multiple of a tile's side, and each axis has
/// length 1 in some sizes and over 1,024 in one.
inline constexpr Int3 kAwkwardSizes[] = {{37, 29, 23}, {70, 11, 19}, {1, 17, 21},  {35, 1, 13}, {33, 19, 1},
                                         {1031, 5, 3}, {3, 1030, 2}, {2, 3, 1029}, {1, 1, 1}};

inline void on_each_instruction_set(void (*body)(Executor&)) {
  CpuExecutor cpu(3);
  for (const InstructionSet set :
       {InstructionSet::kBaseline, InstructionSet::kAvx2, InstructionSet::kAvx512}) {
    if (set > best_instruction_set()) break;
    active_instruction_set() = set;
    INFO(std::string(name_of(set)));
    body(cpu);
  }
}

inline std::unique_ptr<Executor> first_gpu() {
  const int index = find_gpus().gpus.at(0).index;
  probe_gpu(index);
  return make_cuda_executor(index, 2);
}

inline LabelRuns runs_of(const std::vector<u8>& labels, Int3 size) {
  CpuExecutor threads(2);
  LabelRuns runs(size);
  runs.encode(threads, {labels.data(), size}, {});
  return runs;
}

template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace gpuseg::test

/// Checks that `code` throws an error whose message contains the text `part`.
#define CHECK_ERROR(code, part)                                          \
  do {                                                                   \
    const std::string message = ::gpuseg::test::error_of([&] { code; }); \
    CHECK_MESSAGE(::gpuseg::test::mentions(message, part), message);     \
  } while (false)

/// Defines a test case in the suite "cuda", which runs on a GPU or on the simulator and is skipped where
/// there is neither.
#define TEST_ON_GPU(name) TEST_CASE((name)*doctest::test_suite("cuda"))

#define GPUSEG_TEST_ON_BOTH(name, body)                                       \
  static void body(::gpuseg::Executor& executor);                             \
  TEST_CASE(name " (CPU)") { ::gpuseg::test::on_each_instruction_set(body); } \
  TEST_ON_GPU(name " (CUDA)") { body(*::gpuseg::test::first_gpu()); }         \
  static void body(::gpuseg::Executor& executor)

/// Defines a test case whose body gets an `executor`. It runs on the CPU with each instruction set, and on
/// the GPU.
#define TEST_ON_BOTH(name) GPUSEG_TEST_ON_BOTH(name, DOCTEST_ANONYMOUS(on_both_))

template <>
struct doctest::StringMaker<gpuseg::Int3> {
  static String convert(gpuseg::Int3 p) {
    return toString(p.x) + " x " + toString(p.y) + " x " + toString(p.z);
  }
};
