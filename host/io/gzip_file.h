// Writes a gzip file as a stream, with ISA-L. As in pigz, threads compress pieces that each end on a whole
// byte, and those are joined into one member.
#pragma once

#include <span>

#include "host/io/volume_writer.h"

namespace gpuseg {

/// A piece holds deflate blocks that end on a whole byte, with the CRC-32 and the number of their plain
/// bytes.
struct DeflatedPiece {
  std::vector<u8> deflated;
  u32 checksum = 0;
  u32 bytes = 0;
};

/// Compresses the bytes to a deflate stream (RFC 1951) with no header.
std::vector<u8> deflated(std::span<const u8> bytes, Executor& threads);

class GzipFile final : public VolumeWriter {
 public:
  /// `plain_header` is written uncompressed before the gzip stream, as NRRD needs.
  GzipFile(const std::filesystem::path& path, Executor& threads, std::string_view plain_header = "");

  void write(const void* data, std::size_t bytes) override;
  void append(std::span<const DeflatedPiece> pieces);
  OutputFile& finish() override;

 private:
  OutputFile file_;
  Executor& threads_;
  u32 checksum_ = 0;
  u32 length_ = 0;  // gzip stores the uncompressed length modulo 2³².
};

}  // namespace gpuseg
