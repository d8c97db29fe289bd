// This file compiles the folder's functors for the GPU, with one line for each functor and its kind of loop.
#include "kernels/core/loops.cuh"
#include "kernels/image/blur.h"
#include "kernels/image/components_ops.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/range.h"
#include "kernels/image/runs.h"
#include "kernels/image/scale_bytes.h"
#include "kernels/image/smooth.cuh"

namespace gpuseg {

GPUSEG_SELECT(Int3, ByteBetween);
GPUSEG_FOR_EACH(Int3, CombineWords);
GPUSEG_FOR_EACH(Int3, FillBox);
GPUSEG_FOR_EACH(Int3, CropWords);
GPUSEG_FOR_EACH(Int3, BoundSlices);

GPUSEG_FOR_EACH(Int3, InitialiseRuns);
GPUSEG_FOR_EACH(Int3, JoinRuns);
GPUSEG_GENERATE(Int3, CountRoots);
GPUSEG_FOR_EACH(Int3, NumberRoots);
GPUSEG_FOR_EACH(Int3, DescribeRuns);
GPUSEG_FOR_EACH(Int3, KeepRuns);

#define GPUSEG_FOR_VOXEL_TYPE(T)           \
  GPUSEG_GENERATE(Int3, CornerValue<T>);   \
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

GPUSEG_HISTOGRAM(Int3, IntensityBin);
GPUSEG_HISTOGRAM(MaskView, IntensityBin);
GPUSEG_HISTOGRAM(Int3, SliceSampleBin);
GPUSEG_HISTOGRAM(Int3, DifferenceBin);
GPUSEG_HISTOGRAM(Int3, EdgeRatioBin);
GPUSEG_GENERATE(Int3, Quantile);
GPUSEG_GENERATE(Int3, NoiseOfCounts);

GPUSEG_GENERATE(Int3, ScaleBytes);
GPUSEG_GENERATE(Int3, CountRuns);
GPUSEG_FOR_EACH(Int3, WriteRuns);

}  // namespace gpuseg
