// This file compiles the folder's functors for the GPU, with one line for each functor and its kind of loop.
#include "kernels/brain/classify_ops.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/brain/relabel.h"
#include "kernels/brain/structures.h"
#include "kernels/brain/survey.h"
#include "kernels/core/reductions.cuh"
#include "kernels/image/morphology.cuh"
#include "kernels/image/smooth.cuh"

namespace gpuseg {

GPUSEG_PROGRAM_WITH_RESULT(FindBrightLevel);
GPUSEG_PROGRAM_WITH_RESULT(SurveyBrain);
GPUSEG_REDUCE(Int3, CountBright);

GPUSEG_REDUCE(Int3, SumDeepGrey);
GPUSEG_SELECT(MaskView, InCavity);
GPUSEG_GENERATE(Int3, MergeClasses);
GPUSEG_FOR_EACH(Int3, StretchPriors);
GPUSEG_FOR_EACH(MaskWords, WritePriorPlanes);
GPUSEG_GENERATE(Int3, CerebellumVote);
GPUSEG_FOR_EACH(MaskView, AssignStructure);
GPUSEG_SELECT(MaskView, IsMisfit);

GPUSEG_GENERATE(MaskWords, FieldValue);
GPUSEG_GENERATE(Int3, CorrectedValue);
GPUSEG_REDUCE(Int3, FieldRange);

GPUSEG_FOR_EACH(MaskWords, CorrectAndNormalise);
GPUSEG_GENERATE(MaskWords, RoundToByte);
GPUSEG_SMOOTH(VolumeIntensities, StoreRounded);
GPUSEG_GENERATE(MaskWords, PositionPlane);
GPUSEG_GENERATE(Int3, GatherInputs);
GPUSEG_FOR_EACH(MaskView, ApplyBayes);
GPUSEG_GENERATE(Int3, Softmax);
GPUSEG_HISTOGRAM(MaskView, ByteBin);

GPUSEG_FOR_EACH(Int3, FindWhiteMatter);
GPUSEG_REDUCE(MaskWords, SumBoundaryExcess);
GPUSEG_GENERATE(Int3, PartialVolume);
GPUSEG_GENERATE(Int3, Renumber);
GPUSEG_HISTOGRAM(MaskView, LabelIntensityBin);
GPUSEG_REDUCE(MaskWords, CountTissueOutside);

}  // namespace gpuseg
