#include "kernels/brain/survey.h"

namespace gpuseg {

Pending<BrightLevel> bright_level(const Volume<u16>& intensities) {
  return run(intensities.executor(), intensities.size(), FindBrightLevel{intensities.view()});
}

}  // namespace gpuseg
