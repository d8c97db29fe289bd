#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"
#include "kernels/grey/grey_ops.h"

namespace gpuseg {

#define GPUSEG_FOR_VOXEL_TYPE(T)   \
  GPUSEG_REDUCE(FindExtremes<T>);  \
  GPUSEG_HISTOGRAM(ValueBin<T>);   \
  GPUSEG_SELECT(IsPresent<T>);     \
  GPUSEG_GENERATE(CornerValue<T>); \
  GPUSEG_FOR_EACH(ToGrey<T>);      \
  GPUSEG_FOR_EACH(BlockMean<T>)

GPUSEG_FOR_VOXEL_TYPE(u8);
GPUSEG_FOR_VOXEL_TYPE(i16);
GPUSEG_FOR_VOXEL_TYPE(u16);
GPUSEG_FOR_VOXEL_TYPE(float);
GPUSEG_FOR_EACH(RepeatColumns);
GPUSEG_SELECT(GreyBetween);
GPUSEG_SELECT(IsFlat);
GPUSEG_HISTOGRAM(InMask<GreyBin>);
GPUSEG_HISTOGRAM(DifferenceBin);

}  // namespace gpuseg
