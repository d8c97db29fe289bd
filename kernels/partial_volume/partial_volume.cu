#include "kernels/core/reduce.cuh"
#include "kernels/partial_volume/partial_volume.h"

namespace gpuseg {

GPUSEG_REDUCE(SumBoundaryExcess);

}  // namespace gpuseg
