// The messages that gpuseg-dicom sends down its pipe: a SeriesHeader, then each slice. No text field of a
// DICOM file is ever sent.
#pragma once

#include "host/core/geometry.h"
#include "kernels/image/stored.h"

namespace gpuseg::dicom {

inline constexpr int kPipeDescriptor = 63;  // in the helper process

/// A message's header, which `bytes` bytes of payload follow.
struct Message {
  enum Kind : u64 { kData, kFileName, kError };  // kFileName names the file that is read next
  Kind kind;
  u64 bytes;
};

struct SeriesHeader {
  Geometry geometry;
  Encoding encoding;
  bool numbered_backwards;  // the instance numbers decrease as the slice index increases
};

}  // namespace gpuseg::dicom
