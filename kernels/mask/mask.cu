#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"
#include "kernels/mask/mask_ops.h"

namespace gpuseg {

GPUSEG_SELECT(ByteAtLeast);
GPUSEG_FOR_EACH(CombineWords);
GPUSEG_FOR_EACH(FillBox);
GPUSEG_FOR_EACH(CropWords);
GPUSEG_FOR_EACH(DilateWords);
GPUSEG_REDUCE(MeasureWords);

}  // namespace gpuseg
