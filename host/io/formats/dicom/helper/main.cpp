// gpuseg-dicom PATH FIRST: the helper process that decodes DICOM. It sends the scan's header, and then its
// slices from index FIRST on, as protocol.h describes.
#include <sys/resource.h>
#include <unistd.h>

#include "host/core/error.h"
#include "host/io/formats/dicom/helper/stacking.h"
#include "host/io/formats/dicom/reader.h"

namespace {

using namespace gpuseg;
using dicom::Message;
namespace fs = std::filesystem;

void send(Message::Kind kind, const void* data, std::size_t bytes) {
  static std::FILE* const pipe = fdopen(dicom::kPipeDescriptor, "wb");
  const Message message{kind, bytes};
  if (pipe == nullptr || std::fwrite(&message, sizeof message, 1, pipe) != 1 ||
      std::fwrite(data, 1, bytes, pipe) != bytes || std::fflush(pipe) != 0)
    _exit(1);
}

void send_text(Message::Kind kind, const std::string& text) { send(kind, text.data(), text.size()); }

/// A slice whose slope or intercept differs from the series' `encoding` is rescaled and sent as floats.
void send_slice(const dicom::Frame& frame, Encoding encoding) {
  const std::vector<u8> samples = dicom::read_pixels(frame);
  std::vector<u8> voxels(slice_area(frame.size) * bytes_of(frame.type.voxel_type()));
  read_samples(frame.type, slice_area(frame.size), voxels.data(),
               [&](void* to, std::size_t bytes) { memcpy(to, samples.data(), bytes); });
  const Encoding own{frame.type.voxel_type(), static_cast<float>(frame.slope),
                     static_cast<float>(frame.intercept)};
  if (own == encoding) return send(Message::kData, voxels.data(), voxels.size());
  const std::vector<float> values = real_values(voxels, own);
  send(Message::kData, values.data(), values.size() * sizeof(float));
}

void serve(const fs::path& path, std::size_t first) {
  const bool folder = fs::is_directory(path);
  const auto announce = [&](const fs::path& file) {
    send_text(Message::kFileName, folder ? file.filename() : "");
  };
  std::vector<dicom::Frame> frames;
  for (const fs::path& file : folder ? visible_files(path) : std::vector{path}) {
    if (!is_dicom(file)) continue;
    announce(file);
    const std::vector<dicom::Frame> more = dicom::frames_in(file);
    frames.insert(frames.end(), more.begin(), more.end());
  }
  announce("");
  const dicom::SeriesHeader scan = dicom::stack_frames(frames);
  send(Message::kData, &scan, sizeof scan);
  for (std::size_t i = first; i < frames.size(); ++i) {
    announce(frames[i].file);
    send_slice(frames[i], scan.encoding);
  }
}

/// Limits memory and turns off core dumps: GDCM allocates as much as a damaged length field claims, and
/// aborts on some files.
void limit_resources() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
#ifndef __SANITIZE_ADDRESS__  // whose shadow memory counts against the limit
  constexpr rlim_t kMaxBytes = rlim_t{3} << 29;
  const rlimit memory{kMaxBytes, kMaxBytes};
  setrlimit(RLIMIT_DATA, &memory);
#endif
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("gpuseg-dicom is run by gpuseg, to read DICOM files\n", stderr);
    return 2;
  }
  limit_resources();
  serve(argv[1], std::strtoul(argv[2], nullptr, 10));
  return 0;
} catch (const Error& error) {
  send(Message::kError, error.what(), std::strlen(error.what()));
  return 1;
} catch (const std::exception&) {
  return 1;  // the parent reports the last announced file as damaged
}
