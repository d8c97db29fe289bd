// Puts DICOM frames in order as one volume.
#pragma once

#include "host/io/formats/dicom/helper/frames.h"
#include "host/io/formats/dicom/protocol.h"

namespace gpuseg::dicom {

/// Sorts `frames` by position. Throws InputError unless they are evenly spaced, parallel slices of one
/// series.
SeriesHeader stack_frames(std::vector<Frame>& frames);

}  // namespace gpuseg::dicom
