// What gpuseg-dicom sends: a Description, then each slice. No text of a DICOM file is ever among it.
#pragma once

#include "host/core/geometry.h"
#include "kernels/image/stored.h"

namespace gpuseg::dicom {

inline constexpr int kPipe = 63;  // the helper's file descriptor for it

/// Precedes `bytes` bytes.
struct Message {
  enum Kind : u64 { kData, kSubject, kError };  // a subject is the name of the file that is read next
  Kind kind;
  u64 bytes;
};

struct Description {
  Geometry geometry;
  Encoding encoding;
  bool numbered_backwards;  // the instance numbers fall as the slices rise
};

}  // namespace gpuseg::dicom
