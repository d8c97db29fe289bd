// This file compiles the folder's functors for the GPU, with one line for each functor and its kind of loop.
#include "kernels/brain/classify_ops.h"
#include "kernels/brain/faults.h"
#include "kernels/brain/frame.h"
#include "kernels/brain/partial_volume.h"
#include "kernels/brain/relabel.h"
#include "kernels/brain/shading.h"
#include "kernels/brain/structures.h"
#include "kernels/brain/survey.h"
#include "kernels/brain/template_space.h"
#include "kernels/brain/texture.h"
#include "kernels/core/reductions.cuh"
#include "kernels/image/morphology.cuh"
#include "kernels/image/smooth.cuh"

namespace gpuseg {

GPUSEG_PROGRAM_WITH_RESULT(FindBrightLevel);
GPUSEG_PROGRAM_WITH_RESULT(SurveyBrain);
GPUSEG_REDUCE(Int3, CountBright);

GPUSEG_REDUCE(Int3, SumDeepGrey);
GPUSEG_SELECT(Int3, IsSurelyWhite);
GPUSEG_SELECT(MaskView, InCavity);
GPUSEG_GENERATE(Int3, MergeClasses);
GPUSEG_FOR_EACH(Int3, StretchPriors);
GPUSEG_FOR_EACH(MaskWords, WritePriorPlanes);
GPUSEG_REDUCE(Int3, SumLandmarks);
GPUSEG_FOR_EACH(MaskView, AssignStructure);
GPUSEG_GENERATE(Int3, MergeStructures);
GPUSEG_SELECT(MaskView, IsMisfit);
GPUSEG_SELECT(MaskView, IsDeepWhite);
GPUSEG_SELECT(MaskView, Leads);
GPUSEG_REDUCE(MaskView, SumLead);
GPUSEG_REDUCE(Int3, SumVariogram);
GPUSEG_REDUCE(Int3, SumTissueMoments);

GPUSEG_GENERATE(Int3, WeighMatter);
GPUSEG_GENERATE(Int3, LocalGain);
GPUSEG_GENERATE(Int3, ApplyGain);
GPUSEG_REDUCE(Int3, SumStripes);
GPUSEG_FOR_EACH(Int3, RemoveStripes);

GPUSEG_GENERATE(MaskWords, FieldValue);
GPUSEG_GENERATE(Int3, CorrectedValue);
GPUSEG_REDUCE(Int3, FieldRange);
GPUSEG_GENERATE(Int3, CorrectedHead<u8>);
GPUSEG_GENERATE(Int3, CorrectedHead<i16>);
GPUSEG_GENERATE(Int3, CorrectedHead<u16>);
GPUSEG_GENERATE(Int3, CorrectedHead<float>);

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

GPUSEG_GENERATE(Int3, Tone);
GPUSEG_GENERATE(Int3, BrainChannels);
GPUSEG_FOR_EACH(Int3, WriteDisplacements);
GPUSEG_GENERATE(Int3, InterleaveShares);
GPUSEG_FOR_EACH(Int3, CarryTissues);
GPUSEG_GENERATE(Int3, JacobianDeterminant);
GPUSEG_GENERATE(Int3, Modulate);
GPUSEG_GENERATE(Int3, RoundMap);
GPUSEG_FOR_EACH(Int3, SumRegions);

}  // namespace gpuseg
