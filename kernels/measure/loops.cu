// This file compiles the folder's functors for the GPU, with one line for each functor and its kind of loop.
#include "kernels/core/reductions.cuh"
#include "kernels/measure/depths.h"
#include "kernels/measure/frame.h"
#include "kernels/measure/patches.h"
#include "kernels/measure/slices.h"

namespace gpuseg {

GPUSEG_FOR_EACH(Int3, CountChanges);
GPUSEG_FOR_EACH(Int3, CountShiftedDifferences);
GPUSEG_FOR_EACH(Int3, MarkLabelledBlocks);

GPUSEG_FOR_EACH(Int3, SpreadFaces);
GPUSEG_GENERATE(Int3, CountPatches);
GPUSEG_FOR_EACH(Int3, WritePatches);

GPUSEG_FOR_EACH(Int3, SumMoments);
GPUSEG_REDUCE(Int3, BoundRuns);
GPUSEG_FOR_EACH(Int3, LowestEnamel);
GPUSEG_FOR_EACH(Int3, CountCrownCore);

GPUSEG_FOR_EACH(Int3, DepositRuns);
GPUSEG_GENERATE(Int3, ShareOfSum);
GPUSEG_GENERATE(Int3, ShareOfTooth);
GPUSEG_GENERATE(Int3, DepthOfShare);

}  // namespace gpuseg
