// Writes a gzip file as a stream, with ISA-L.
#pragma once

#include <vector>

#include "host/io/volume_writer.h"

struct isal_zstream;  // NOLINT(readability-identifier-naming)

namespace gpuseg {

class GzipFile final : public VolumeWriter {
 public:
  /// `plain_header` is written uncompressed before the gzip stream, as NRRD needs.
  explicit GzipFile(const std::filesystem::path& path, std::string_view plain_header = "");
  ~GzipFile() override;

  void write(const void* data, std::size_t bytes) override;
  OutputFile& finish() override;

 private:
  void deflate(const u8* data, std::size_t bytes);

  OutputFile file_;
  std::unique_ptr<isal_zstream> gzip_;
  std::vector<u8> workspace_;
  std::vector<u8> compressed_;
};

}  // namespace gpuseg
