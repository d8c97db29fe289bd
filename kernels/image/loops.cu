// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/core/loops.cuh"
#include "kernels/image/components_ops.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/packing.h"
#include "kernels/image/runs.h"
#include "kernels/image/smooth.cuh"

namespace gpuseg {

GPUSEG_SELECT(Int3, ByteBetween);
GPUSEG_FOR_EACH(Int3, CombineWords);
GPUSEG_FOR_EACH(Int3, FillBox);
GPUSEG_FOR_EACH(Int3, CropWords);
GPUSEG_FOR_EACH(Int3, BoundSlices);

GPUSEG_FOR_EACH(Int3, NumberRoots);
GPUSEG_FOR_EACH(Int3, DescribeRuns);
GPUSEG_FOR_EACH(Int3, KeepRuns);

#define GPUSEG_FOR_VOXEL_TYPE(T)           \
  GPUSEG_SELECT(Int3, IsPresent<T>);       \
  GPUSEG_FOR_EACH(Int3, ToIntensities<T>); \
  GPUSEG_FOR_EACH(MaskWords, ToIntensities<T>)

GPUSEG_FOR_VOXEL_TYPE(u8);
GPUSEG_FOR_VOXEL_TYPE(i16);
GPUSEG_FOR_VOXEL_TYPE(u16);
GPUSEG_FOR_VOXEL_TYPE(float);

GPUSEG_SELECT(Int3, IntensityFrom);
GPUSEG_SELECT(MaskWords, IntensityFrom);
GPUSEG_SMOOTH(VolumeIntensities, StoreIntensity);

GPUSEG_GENERATE(Int3, PackLabels);
GPUSEG_GENERATE(Int3, ScaleBytes);
GPUSEG_GENERATE(Int3, PlaceRuns);
GPUSEG_FOR_EACH(Int3, WriteRuns);

}  // namespace gpuseg
