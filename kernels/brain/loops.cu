// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/brain/bias.h"
#include "kernels/brain/features.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/brain/relabel.h"
#include "kernels/brain/structures.h"
#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"

namespace gpuseg {

GPUSEG_REDUCE(SumDeepGrey);
GPUSEG_SELECT(InMask<InCavity>);
GPUSEG_GENERATE(MergeClasses);
GPUSEG_FOR_EACH(InMask<WritePriorPlanes>);
GPUSEG_GENERATE(CerebellumVote);
GPUSEG_FOR_EACH(InMask<AssignStructure>);
GPUSEG_SELECT(InMask<IsMisfit>);

GPUSEG_GENERATE(CorrectBias);
GPUSEG_GENERATE(FieldValue);
GPUSEG_GENERATE(CorrectedValue);
GPUSEG_GENERATE(TakeSamples);
GPUSEG_GENERATE(SumResiduals);
GPUSEG_REDUCE(FieldRange);
GPUSEG_HISTOGRAM(RoughnessBin);
GPUSEG_HISTOGRAM(CorrectedSampleBin);
GPUSEG_HISTOGRAM(SureSampleBin);

GPUSEG_GENERATE(Normalise);
GPUSEG_GENERATE(GatherInputs);
GPUSEG_FOR_EACH(RoundToPlane);
GPUSEG_FOR_EACH(PositionPlane);
GPUSEG_HISTOGRAM(ByteBin);

GPUSEG_REDUCE(SumBoundaryExcess);
GPUSEG_GENERATE(PartialVolume);
GPUSEG_GENERATE(Renumber);
GPUSEG_HISTOGRAM(LabelIntensityBin);

}  // namespace gpuseg
