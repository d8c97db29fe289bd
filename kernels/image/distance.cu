// Compiles the distance transform's functors for the GPU.
#include "kernels/core/loops.cuh"
#include "kernels/image/distance_ops.h"

namespace gpuseg {

GPUSEG_FOR_EACH(MaskWords, SeedDistances);
GPUSEG_FOR_EACH(Int3, NearestAlong<1>);
GPUSEG_SELECT(Int3, IsFartherThan);

}  // namespace gpuseg
