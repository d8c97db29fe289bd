// Names the stages of a study on the timeline of NVIDIA's profilers. Without a profiler, a range costs one
// test.
#include <nvtx3/nvToolsExt.h>

#include "host/device/gpu.h"

namespace gpuseg {

ProfileRange::ProfileRange(const char* name) { nvtxRangePushA(name); }
ProfileRange::~ProfileRange() { nvtxRangePop(); }

}  // namespace gpuseg
