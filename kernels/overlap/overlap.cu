#include "kernels/core/loops.cuh"
#include "kernels/overlap/overlap.h"

namespace gpuseg {

GPUSEG_HISTOGRAM(AgreementBin);
GPUSEG_SELECT(OnSurface);

}  // namespace gpuseg
