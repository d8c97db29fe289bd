// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/core/cooperative.cuh"
#include "kernels/image/smooth.cuh"
#include "kernels/tooth/cells.h"
#include "kernels/tooth/decide.h"
#include "kernels/tooth/priors_ops.h"
#include "kernels/tooth/published.h"
#include "kernels/tooth/slab.h"

namespace gpuseg {

GPUSEG_SELECT(MaskView, IsHard);
GPUSEG_GENERATE(Int3, CoreTissue);
GPUSEG_PROGRAM_WITH_RESULT(FindCoreLevels);
GPUSEG_REDUCE(MaskView, CountCells);

GPUSEG_PROGRAM(SumAndSpreadCores);
GPUSEG_FOR_EACH(MaskView, MakePrior);

GPUSEG_PROGRAM_WITH_RESULT(FindQuantile<Int3, CurvatureBin>);
GPUSEG_FOR_EACH(Int3, FindColumns);
GPUSEG_FOR_EACH(MaskView, Decide);
GPUSEG_SELECT_EACH(MaskWords, FlagBits, kDecisionFlags);
GPUSEG_SELECT(MaskView, InDarkSheet);
GPUSEG_FOR_EACH(MaskView, SettlePulp);
GPUSEG_SELECT_EACH(MaskWords, LabelBits, 2);
GPUSEG_GENERATE(Int3, DecideAsPublished);
GPUSEG_GENERATE(Int3, ToByte);

GPUSEG_FOR_EACH(Int3, MarkTiles);
GPUSEG_GENERATE(Int3, ExpandDecisions);
GPUSEG_SMOOTH(ScanIntensities, LabelByThresholds);
GPUSEG_FOR_EACH(Int3, StartLevelSet);
GPUSEG_FOR_EACH(Int3, ApplyLevelSet);
GPUSEG_FOR_EACH(Int3, MarkSheetWords);
GPUSEG_FOR_EACH(MaskWords, Stimulus);
GPUSEG_FOR_EACH(MaskWords, ApplyPulses);

}  // namespace gpuseg
