#include "kernels/bias/bias.h"
#include "kernels/core/loops.cuh"
#include "kernels/core/reduce.cuh"

namespace gpuseg {

GPUSEG_GENERATE(CorrectBias);
GPUSEG_GENERATE(CorrectedValue);
GPUSEG_GENERATE(TakeSamples);
GPUSEG_GENERATE(SumResiduals);
GPUSEG_REDUCE(FieldRange);
GPUSEG_HISTOGRAM(RoughnessBin);
GPUSEG_HISTOGRAM(CorrectedSampleBin);

}  // namespace gpuseg
