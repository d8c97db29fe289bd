// Finds each frame's bytes in the Pixel Data element (DICOM PS3.5, annex A), and decodes those that are
// compressed. GDCM's image readers are not used: they refuse files for their geometry, and split fragments
// wrongly. Failures throw InputError.
#pragma once

#include <filesystem>
#include <vector>

#include "host/io/formats/dicom/protocol.h"

namespace gpuseg::dicom {

/// Sets where each frame's pixels lie. `value` is the file offset of the Pixel Data value, unless it is
/// deflated.
void locate_pixels(const std::filesystem::path& path, u64 value, std::vector<FrameHeader>& frames);

std::vector<u8> decode_frame(const std::filesystem::path& path, const FrameHeader& frame);

}  // namespace gpuseg::dicom
