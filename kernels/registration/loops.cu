// This file compiles the folder's functors for the GPU, with one line for each functor and its kind of loop.
#include "kernels/core/reductions.cuh"
#include "kernels/registration/alignment.h"
#include "kernels/registration/demons.h"
#include "kernels/registration/diffusion.h"

namespace gpuseg {

GPUSEG_GENERATE(Int3, SumAlignment);

GPUSEG_FOR_EACH(Int3, Diffuse<1>);
GPUSEG_FOR_EACH(Int3, Diffuse<4>);

GPUSEG_GENERATE(Int3, WarpChannels);
GPUSEG_GENERATE(Int3, DemonsForce);
GPUSEG_GENERATE(Int3, ComposeFields);
GPUSEG_GENERATE(Int3, RescaleChannels);
GPUSEG_GENERATE(Int3, FirstChannel);
GPUSEG_SELECT(Int3, NearlyFolds);
GPUSEG_GENERATE(Int3, MaskWeight);
GPUSEG_FOR_EACH(Int3, RelaxField);
GPUSEG_GENERATE(Int3, InvertField);
GPUSEG_GENERATE(Int3, MapVectors);
GPUSEG_REDUCE(Int3, SumOverlap);

}  // namespace gpuseg
