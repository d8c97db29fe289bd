// Asks the program gpuseg-dicom to read DICOM files. It is a separate process because GDCM aborts on many
// damaged files, and loading GDCM would add a tenth to the time of every brain scan.
#pragma once

#include "host/io/formats/dicom/protocol.h"
#include "host/io/program.h"

namespace gpuseg::dicom {

/// Owns one running gpuseg-dicom. A call throws InputError if the helper reports an error or dies, and the
/// helper must not be used again after that.
class HelperProcess {
 public:
  HelperProcess();

  /// Asks for the headers of a file's frames, without waiting. Up to kMaxPending answers may be outstanding.
  void ask_for_frames(const std::filesystem::path& file) const;
  static constexpr std::size_t kMaxPending = 16;
  /// Returns the oldest of those answers. A file without pixels, such as a report, has no frames.
  [[nodiscard]] std::vector<FrameHeader> next_frames() const;
  /// Decodes a compressed frame, and stores its samples in `out`.
  void decode(const std::filesystem::path& file, const FrameHeader& frame, void* out) const;

 private:
  /// If the helper has died, it is the answer that fails, and so the file that killed it is blamed.
  void ask(Request request, const std::filesystem::path& file) const;
  /// Waits for the next reply, and returns its length in bytes, which are still to be received.
  [[nodiscard]] u64 next_reply() const;
  void receive(void* out, std::size_t bytes) const;

  ChildProcess process_;
};

}  // namespace gpuseg::dicom
