#include "host/io/formats/dicom/helper_process.h"

#include <dlfcn.h>
#include <unistd.h>

#include "host/io/refusals.h"

namespace gpuseg::dicom {
namespace {

namespace fs = std::filesystem;

/// Returns the helper's path, which is relative to this shared library and not to the program that loaded it.
fs::path helper_program() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&helper_program), &library);
  fs::path program = fs::path(library.dli_fname).parent_path() / "gpuseg-helpers/gpuseg-dicom";
  if (access(program.c_str(), X_OK) != 0)
    throw input_error("is DICOM, which needs {}: {}", program.string(),
                      std::generic_category().message(errno));
  return program;
}

}  // namespace

// GDCM's own messages are discarded, since they may quote patient data.
HelperProcess::HelperProcess() : process_({helper_program()}, {}, "/dev/null", kSocketDescriptor) {}

void HelperProcess::ask_for_frames(const fs::path& file) const { ask({Request::kHeaders, 0}, file); }

std::vector<FrameHeader> HelperProcess::next_frames() const {
  std::vector<FrameHeader> frames(next_reply() / sizeof(FrameHeader));
  receive(frames.data(), frames.size() * sizeof(FrameHeader));
  return frames;
}

void HelperProcess::decode(const fs::path& file, const FrameHeader& frame, void* out) const {
  ask({Request::kDecode, 0, frame}, file);
  if (next_reply() != frame.bytes()) throw damaged_dicom();
  receive(out, frame.bytes());
}

void HelperProcess::ask(Request request, const fs::path& file) const {
  request.path_bytes = file.native().size();
  if (send_all(process_.socket(), &request, sizeof request))
    send_all(process_.socket(), file.c_str(), request.path_bytes);
}

u64 HelperProcess::next_reply() const {
  Reply reply{};
  receive(&reply, sizeof reply);
  if (!reply.is_error) return reply.bytes;
  std::string text(reply.bytes, ' ');
  receive(text.data(), text.size());
  throw input_error("{}", text);
}

void HelperProcess::receive(void* out, std::size_t bytes) const {
  if (!receive_all(process_.socket(), out, bytes)) throw damaged_dicom();
}

}  // namespace gpuseg::dicom
