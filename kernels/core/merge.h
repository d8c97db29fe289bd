// This file turns the `merge` member of a reduction's result into the binary operator that CUB takes.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg::cuda {

struct Merge {
  template <class Result>
  GPUSEG_HD Result operator()(Result a, const Result& b) const {
    a.merge(b);
    return a;
  }
};

}  // namespace gpuseg::cuda
