// What gpuseg asks of gpuseg-dicom over a socket, and its replies. No text field of a DICOM file is ever
// sent.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <optional>

#include "host/io/samples.h"

namespace gpuseg::dicom {

inline constexpr int kSocketDescriptor = 63;  // in the helper process

using Point = Vec3<double>;

/// How a frame's pixels lie in its file.
struct StoredPixels {
  enum Form : u8 {
    kPlain,
    kDeflated,     // like the rest of its data set, in which it then counts `first` and `end`
    kEncapsulated  // compressed, in fragments
  };
  Form form = kPlain;
  u64 first = 0, end = 0;  // of the frame's bytes, or of the items that hold its fragments
  u64 data_set = 0;        // the offset at which a deflated stream begins
  int syntax = 0;          // GDCM's number for the transfer syntax

  SampleType type;
  int stored_bits = 0;
  int samples = 1;  // 3 for RGB, which may hold greys
  bool is_planar = false;
  bool is_inverted = false;  // MONOCHROME1
};

/// One 2D image of a DICOM file.
struct FrameHeader {
  int index = 0;  // in its file
  // Hashes of the series' and the image's UIDs, and of what tells apart the volumes of one series.
  u64 series = 0, instance = 0, volume = 0;
  std::optional<double> instance_number;
  bool is_localizer = false, is_colour = false;

  Int3 size;  // columns, rows, and the number of frames in its file
  StoredPixels pixels;
  double slope = 1, intercept = 0;

  std::optional<Point> position;  // LPS, in mm
  std::optional<double> slice_location;
  bool is_oriented = false;
  Point along_row{1, 0, 0}, along_column{0, 1, 0};
  Point
      spacing;  // in mm; 0 where it is not stated. z is the spacing between slices, or else their thickness.

  [[nodiscard]] Encoding encoding() const {
    return {pixels.type.voxel_type(), static_cast<float>(slope), static_cast<float>(intercept)};
  }
  [[nodiscard]] u64 bytes() const { return slice_area(size) * pixels.samples * pixels.type.bytes; }
};

/// The file's path follows it.
struct Request {
  enum Kind : u8 { kHeaders, kDecode };
  Kind kind;
  u64 path_bytes;
  FrameHeader frame = {};  // whose fragments are to be decoded
};

/// Its payload follows it: the frames' headers, the samples, or an error's text.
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
