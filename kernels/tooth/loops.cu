// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/core/loops.cuh"
#include "kernels/tooth/canals.h"
#include "kernels/tooth/edges.h"
#include "kernels/tooth/enclosure_ops.h"
#include "kernels/tooth/finalise.h"
#include "kernels/tooth/levels_ops.h"
#include "kernels/tooth/slab.h"

namespace gpuseg {

GPUSEG_FOR_EACH(ClassifyByIntensity);
GPUSEG_FOR_EACH(InMask<ClassifyByEdgeProfile>);
GPUSEG_SELECT(InMask<HasLabel>);
GPUSEG_SELECT(InMask<InDarkTube>);
GPUSEG_FOR_EACH(InMask<FinaliseDecision>);
GPUSEG_FOR_EACH(InMask<NumberTooth>);
GPUSEG_GENERATE(DecideAsPublished);
GPUSEG_GENERATE(HighByte);
GPUSEG_GENERATE(ToothNumber);
GPUSEG_FOR_EACH(ComputeStimulus);
GPUSEG_FOR_EACH(LabelTeeth);

GPUSEG_FOR_EACH(CastRays);
GPUSEG_FOR_EACH(CountsAtLeast);
GPUSEG_GENERATE(CountBlockedRays);

GPUSEG_FOR_EACH(SumCells);
GPUSEG_GENERATE(MeanOfCells);
GPUSEG_GENERATE(BrightestOfCells);
GPUSEG_HISTOGRAM(EdgeRatioBin);

}  // namespace gpuseg
