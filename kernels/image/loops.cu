// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"
#include "kernels/image/blur.h"
#include "kernels/image/components_ops.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/mask_ops.h"
#include "kernels/image/overlap.h"
#include "kernels/image/reorient.h"
#include "kernels/image/resample_ops.h"

namespace gpuseg {

GPUSEG_SELECT(ByteAtLeast);
GPUSEG_FOR_EACH(CombineWords);
GPUSEG_FOR_EACH(FillBox);
GPUSEG_FOR_EACH(CropWords);
GPUSEG_FOR_EACH(DilateWords);
GPUSEG_REDUCE(MeasureWords);
GPUSEG_FOR_EACH(BoundSlices);

GPUSEG_FOR_EACH(InitialiseRuns);
GPUSEG_FOR_EACH(JoinRuns);
GPUSEG_FOR_EACH(NumberRoots);
GPUSEG_FOR_EACH(DescribeRuns);
GPUSEG_FOR_EACH(KeepRuns);
GPUSEG_FOR_EACH(CountComponentVoxels);
GPUSEG_FOR_EACH(KeepLargeComponents);

#define GPUSEG_FOR_VOXEL_TYPE(T)   \
  GPUSEG_REDUCE(FindExtremes<T>);  \
  GPUSEG_HISTOGRAM(ValueBin<T>);   \
  GPUSEG_SELECT(IsPresent<T>);     \
  GPUSEG_GENERATE(CornerValue<T>); \
  GPUSEG_FOR_EACH(ToIntensity<T>); \
  GPUSEG_FOR_EACH(BlockMean<T>)

GPUSEG_FOR_VOXEL_TYPE(u8);
GPUSEG_FOR_VOXEL_TYPE(i16);
GPUSEG_FOR_VOXEL_TYPE(u16);
GPUSEG_FOR_VOXEL_TYPE(float);
GPUSEG_FOR_EACH(RepeatColumns);
GPUSEG_SELECT(IntensityBetween);
GPUSEG_HISTOGRAM(InMask<IntensityBin>);
GPUSEG_HISTOGRAM(DifferenceBin);
GPUSEG_HISTOGRAM(EdgeRatioBin);

GPUSEG_GENERATE(Interpolate);
GPUSEG_FOR_EACH(AverageAlong<1>);
GPUSEG_FOR_EACH(NearestRow);
GPUSEG_SELECT(NearestBit);
GPUSEG_FOR_EACH(MaskIntensities<u8>);
GPUSEG_FOR_EACH(MaskIntensities<u16>);
GPUSEG_FOR_EACH(CopyBox<u8>);
GPUSEG_FOR_EACH(CopyBox<u16>);
GPUSEG_GENERATE(Reorient<u8>);
GPUSEG_GENERATE(Reorient<u16>);
GPUSEG_GENERATE(Reorient<float>);

GPUSEG_HISTOGRAM(AgreementBin);
GPUSEG_SELECT(OnSurface);

}  // namespace gpuseg
