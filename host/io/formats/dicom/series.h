// Sorts the frames of many DICOM files into the series that could each be a volume.
#pragma once

#include "host/io/formats/dicom/protocol.h"
#include "host/io/scan_reader.h"
#include "host/io/source_file.h"

namespace gpuseg::dicom {

struct Frame : FrameHeader {
  const SourceFile* file = nullptr;

  [[nodiscard]] std::string name() const;
};

using Series = std::vector<Frame>;

/// Returns whether two frames are of the same echo and kind of image, such as magnitude or phase.
bool are_of_one_kind(const FrameHeader& a, const FrameHeader& b);

/// Groups frames that share a series UID, a kind, a size, a pixel type and an orientation, in the order of
/// their first files. Time points and copies in other folders form series of their own. A second copy of a
/// file in one folder is left out.
std::vector<Series> sort_into_series(const std::vector<Frame>& frames);

/// Sorts the frames by position, or else by slice location, instance number or file name, and returns the
/// volume's header. Throws InputError unless they are evenly spaced.
ScanHeader stack_frames(Series& frames);

/// Converts the samples that `read(to, bytes)` supplies to voxels in `encoding`, which is the frame's own or
/// else float. Throws InputError if they are in colour.
void read_voxels(const FrameHeader& frame, Encoding encoding, void* out,
                 const std::function<void(void*, std::size_t)>& read);

}  // namespace gpuseg::dicom
