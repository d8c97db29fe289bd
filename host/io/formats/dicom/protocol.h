// Defines the messages between gpuseg and gpuseg-dicom. No text field of a DICOM file is ever sent.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <optional>

#include "host/io/samples.h"

namespace gpuseg::dicom {

/// The helper process finds its socket under a fixed file descriptor.
inline constexpr int kSocketDescriptor = 63;

using Point = Vec3<double>;

/// Describes how a frame's pixels are stored in its file.
struct StoredPixels {
  enum Form : u8 {
    kPlain,
    kDeflated,     // The whole data set is deflated, and `first` and `end` count its inflated bytes.
    kEncapsulated  // The pixels are compressed, and split into fragments.
  };
  Form form = kPlain;
  u64 first = 0, end = 0;  // Two offsets bound a frame's bytes, or the items that hold its fragments.
  u64 data_set = 0;        // A deflated data set is found by its offset in the file.
  int syntax = 0;          // The transfer syntax is given by GDCM's number for it.

  SampleType type;
  int stored_bits = 0;
  int samples = 1;  // An RGB pixel has 3 samples, which may still be grey.
  bool is_planar = false;
  bool is_inverted = false;  // MONOCHROME1 stores bright pixels as low values.
};

/// Describes a frame, which is one 2D image of a DICOM file.
struct FrameHeader {
  int index = 0;  // Frames are counted from 0 within their file.
  // A frame keeps only hashes of its series' UID, its own UID, and the tags that tell volumes apart.
  u64 series = 0, instance = 0, volume = 0;
  /// This hash of the tags that say what the values mean tells echoes, magnitude, phase and the like apart.
  u64 kind = 0;
  double echo_ms = 0;  // The echo time is 0 if it is not stated.
  std::optional<double> instance_number;
  bool is_localizer = false, is_colour = false;

  Int3 size;  // The size counts the columns, the rows, and the frames in the file.
  StoredPixels pixels;
  double slope = 1, intercept = 0;

  std::optional<Point> position;  // The position is the first pixel's in DICOM's world (LPS), in mm.
  std::optional<double> slice_location;
  bool is_oriented = false;
  Point along_row{1, 0, 0}, along_column{0, 1, 0};
  Point spacing;         // The distances between columns, rows and slices are in mm, or 0 if not stated.
  double thickness = 0;  // Slices may overlap or have gaps, so their thickness need not be their distance.

  [[nodiscard]] Encoding encoding() const {
    return {pixels.type.voxel_type(), static_cast<float>(slope), static_cast<float>(intercept)};
  }
  [[nodiscard]] u64 bytes() const { return slice_area(size) * pixels.samples * pixels.type.bytes; }
};

/// A request is followed on the socket by the path of the file to read.
struct Request {
  enum Kind : u8 { kHeaders, kDecode };
  Kind kind;
  u64 path_bytes;
  FrameHeader frame = {};  // A kDecode request names the frame to decode.
};

/// A reply is followed on the socket by the frames' headers, the decoded samples, or an error's text.
struct Reply {
  bool is_error;
  u64 bytes;
};

/// Calls `transfer`, which is send or recv, until all the bytes are through. Returns false if the socket's
/// other end has gone.
template <class Byte, class Transfer>
bool transfer_all(Transfer transfer, int flags, int socket, Byte* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = TEMP_FAILURE_RETRY(transfer(socket, data + done, bytes - done, flags));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}
inline bool send_all(int socket, const void* data, std::size_t bytes) {
  return transfer_all(send, MSG_NOSIGNAL, socket, static_cast<const char*>(data), bytes);
}
inline bool receive_all(int socket, void* data, std::size_t bytes) {
  return transfer_all(recv, MSG_WAITALL, socket, static_cast<char*>(data), bytes);
}

}  // namespace gpuseg::dicom
