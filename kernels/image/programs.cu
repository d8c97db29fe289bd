// This file compiles the folder's cooperative programs and reductions for the GPU.
#include "kernels/core/reductions.cuh"
#include "kernels/image/components_ops.h"
#include "kernels/image/morphology.cuh"
#include "kernels/image/range.h"

namespace gpuseg {

GPUSEG_PROGRAM(Morphology);
GPUSEG_PROGRAM(FilterComponents);

GPUSEG_PROGRAM_WITH_RESULT(FindRange<u8>);
GPUSEG_PROGRAM_WITH_RESULT(FindRange<i16>);
GPUSEG_PROGRAM_WITH_RESULT(FindRange<u16>);
GPUSEG_PROGRAM_WITH_RESULT(FindRange<float>);

GPUSEG_REDUCE(Int3, MeasureWords);

}  // namespace gpuseg
