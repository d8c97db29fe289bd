#include "gpuseg/gpuseg.h"
#include "host/brain/model.h"
#include "host/study/result_folder.h"
#include "kernels/core/vectorised.h"

namespace gpuseg {

std::string describe_build() {
  return fmt::format(
      "gpuseg {}\n"
      "GPU: {}\n"
      "CPU: {} on this processor\n"
      "Reads: NIfTI, DICOM, TIFF stacks, folders of TIFF, PNG or BMP slices, NRRD, MetaImage, raw\n"
      "Stores: results in format {}, models in format {}",
      GPUSEG_VERSION, GPUSEG_GPU_SUPPORT, name_of(best_instruction_set()), kResultFormat,
      brain::kModelFormat);
}

}  // namespace gpuseg
