// `vectorised` compiles a loop once for each x86 instruction set, and runs the best version for the
// processor.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg {

enum class InstructionSet { kBaseline, kAvx2, kAvx512 };

InstructionSet best_instruction_set();
const char* name_of(InstructionSet set);

/// Returns the instruction set in use, which is the processor's best unless a test has lowered it.
InstructionSet& active_instruction_set();

/// Returns whether the instruction set in use has AVX-512's integer dot products (VNNI).
bool has_vnni();

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] auto run_avx2(const Body& body) {
  return body();
}
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]] auto run_avx512(
    const Body& body) {
  return body();
}
#endif

template <class Body>
auto vectorised(const Body& body) {
#ifdef __x86_64__
  if (active_instruction_set() == InstructionSet::kAvx512) return run_avx512(body);
  if (active_instruction_set() == InstructionSet::kAvx2) return run_avx2(body);
#endif
  return body();
}

}  // namespace gpuseg
