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

  /// Returns the headers of the file's frames. A file without pixels, such as a report, has none.
  [[nodiscard]] std::vector<FrameHeader> frames_in(const std::filesystem::path& file) const;
  /// Decodes a compressed frame, and stores its samples in `out`.
  void decode(const std::filesystem::path& file, const FrameHeader& frame, void* out) const;

 private:
  /// Sends a request, and returns the length in bytes of the reply that is waiting to be received.
  [[nodiscard]] u64 ask(Request request, const std::filesystem::path& file) const;
  void receive(void* out, std::size_t bytes) const;

  ChildProcess process_;
};

}  // namespace gpuseg::dicom
