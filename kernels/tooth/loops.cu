// Compiles this folder's functors for the GPU: one line for each functor and the loop that it is used with.
#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"
#include "kernels/tooth/cells.h"
#include "kernels/tooth/decide.h"
#include "kernels/tooth/priors_ops.h"
#include "kernels/tooth/published.h"
#include "kernels/tooth/slab.h"

namespace gpuseg {

GPUSEG_SELECT(IsHard);
GPUSEG_GENERATE(CoreTissue);
GPUSEG_HISTOGRAM(CoreBin);
GPUSEG_REDUCE(CountCells);

GPUSEG_GENERATE(SumCores);
GPUSEG_GENERATE(SpreadSums);
GPUSEG_FOR_EACH(InMask<MakePrior>);

GPUSEG_HISTOGRAM(CurvatureBin);
GPUSEG_FOR_EACH(InMask<Decide>);
GPUSEG_SELECT(HasFlag);
GPUSEG_SELECT(InMask<InDarkSheet>);
GPUSEG_FOR_EACH(InMask<SettlePulp>);
GPUSEG_GENERATE(DecideAsPublished);
GPUSEG_GENERATE(ToByte);

GPUSEG_GENERATE(ExpandDecisions);
GPUSEG_GENERATE(Hardness);
GPUSEG_FOR_EACH(LabelByThresholds);
GPUSEG_FOR_EACH(InMask<ApplyLevelSet>);
GPUSEG_GENERATE(Stimulus);
GPUSEG_FOR_EACH(ApplyPulses);

}  // namespace gpuseg
