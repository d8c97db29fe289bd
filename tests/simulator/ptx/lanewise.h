// This file turns a function of one lane's values into an instruction for a whole warp.
#pragma once

#include <utility>

#include "tests/simulator/machine/warp.h"
#include "tests/simulator/ptx/decoder.h"

namespace simulator {
namespace detail {

template <class Function, auto kCall, class Result, class... Arguments, std::size_t... kIndex>
void run_lanes(const Instruction& instruction, Warp& warp, std::index_sequence<kIndex...> /*sources*/) {
  const u64* const sources[] = {warp.operand(instruction, kIndex + 1).data()...};
  Lanes results;
  for (int lane = 0; lane < kLanes; ++lane)
    results[lane] = to_bits<Result>((Function{}.*kCall)(from_bits<Arguments>(sources[kIndex][lane])...));
  warp.write(instruction.operands[0], results);
}

template <class Function, auto kCall, class Result, class... Arguments>
Handler handler_of(const Decoder& decoder, Result (Function::* /*signature*/)(Arguments...) const) {
  if (decoder.instruction.operand_count != 1 + sizeof...(Arguments)) throw Fault("unknown operands");
  return [](const Instruction& instruction, Warp& warp) {
    run_lanes<Function, kCall, Result, Arguments...>(instruction, warp,
                                                     std::index_sequence_for<Arguments...>());
  };
}

}  // namespace detail

/// Returns the instruction `d = function(a, b, …)`, whose operands have the types of the lambda's parameters.
/// Inactive lanes are computed too and discarded, so the lambda must be defined for any input.
template <class Function>
Handler lanewise(const Decoder& decoder, Function /*function*/) {
  return detail::handler_of<Function, &Function::operator()>(decoder, &Function::operator());
}

/// Returns an instruction from a lambda with one template parameter, which is set to the statement's type.
template <class Allowed, class Function>
Handler lanewise(Decoder& decoder, Allowed allowed, Function /*function*/) {
  return decoder.for_type(allowed, [&]<class T>(T /*type*/) {
    constexpr auto kCall = &Function::template operator()<T>;
    return detail::handler_of<Function, kCall>(decoder, kCall);
  });
}

}  // namespace simulator
