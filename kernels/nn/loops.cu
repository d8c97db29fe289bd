// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/core/loops.cuh"
#include "kernels/nn/cells.h"
#include "kernels/nn/coding.h"

namespace gpuseg {

GPUSEG_FOR_EACH(nn::Encode);
GPUSEG_GENERATE(nn::GatherLogits);
GPUSEG_FOR_EACH(nn::Softmax);

GPUSEG_GENERATE(nn::ToInput);
GPUSEG_SELECT(nn::IsForeground);

}  // namespace gpuseg
