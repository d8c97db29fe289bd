// gpuseg-dicom is the helper process that decodes DICOM. It answers the requests of protocol.h until its
// socket is closed.
#include <fcntl.h>
#include <sys/resource.h>

#include "gpuseg/errors.h"
#include "host/io/formats/dicom/helper/frames.h"
#include "host/io/formats/dicom/helper/pixel_data.h"

namespace {

using namespace gpuseg;
using dicom::kSocketDescriptor;

template <class Values>
bool reply(const Values& values, bool is_error = false) {
  const dicom::Reply head{is_error, values.size() * sizeof values[0]};
  return dicom::send_all(kSocketDescriptor, &head, sizeof head) &&
         dicom::send_all(kSocketDescriptor, values.data(), head.bytes);
}

/// Answers one request, and returns whether the socket is still open.
bool serve_one() try {
  dicom::Request request{};
  if (!dicom::receive_all(kSocketDescriptor, &request, sizeof request)) return false;
  std::string path(request.path_bytes, ' ');
  if (!dicom::receive_all(kSocketDescriptor, path.data(), path.size())) return false;
  return request.kind == dicom::Request::kHeaders ? reply(dicom::frames_in(path))
                                                  : reply(dicom::decode_frame(path, request.frame));
} catch (const Error& error) {
  return reply(std::string_view(error.what()), true);
}

/// Limits memory and turns off core dumps: GDCM allocates as much as a damaged length field claims, and
/// aborts on some files.
void limit_resources() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
#ifndef __SANITIZE_ADDRESS__  // AddressSanitizer's shadow memory would exceed the limit.
  constexpr rlim_t kMaxBytes = rlim_t{3} << 29;
  const rlimit memory{kMaxBytes, kMaxBytes};
  setrlimit(RLIMIT_DATA, &memory);
#endif
}

}  // namespace

int main() try {
  if (fcntl(kSocketDescriptor, F_GETFD) < 0) {
    std::fputs("gpuseg-dicom is run by gpuseg, to read DICOM files\n", stderr);
    return 2;
  }
  limit_resources();
  while (serve_one()) {
  }
  return 0;
} catch (const std::exception&) {
  return 1;  // The parent process reports the file as damaged.
}
