// Reads the headers of the frames (2D images) of DICOM files, with GDCM. Failures throw InputError.
#pragma once

#include <filesystem>
#include <vector>

#include "host/io/formats/dicom/protocol.h"

namespace gpuseg::dicom {

/// Returns the headers of the file's frames. A file without pixels, such as a report, has none.
std::vector<FrameHeader> frames_in(const std::filesystem::path& file);

}  // namespace gpuseg::dicom
