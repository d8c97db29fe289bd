#include "host/io/gzip_file.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <stdexcept>

namespace gpuseg {
namespace {

constexpr std::size_t kPieceBytes = 512 << 10;  // A piece fits the second-level cache.
constexpr std::size_t kBatchBytes = 128 * kPieceBytes;
constexpr u8 kLastBlock[] = {3, 0};  // A deflate stream ends with an empty final block (RFC 1951).

class Deflater {
 public:
  /// Compresses one piece. Its first bytes are stored raw and serve as the dictionary, because without one
  /// ISA-L hashes an address, and the same data would not always give the same file.
  DeflatedPiece operator()(const u8* data, u32 bytes) {
    const auto stored = static_cast<u8>(min<u32>(bytes, 8));
    // This header starts an uncompressed deflate block (RFC 1951, section 3.2.4).
    const u8 header[] = {0, stored, 0, static_cast<u8>(~stored), 0xFF};
    u8* const input = const_cast<u8*>(data);  // ISA-L only reads its input.
    isal_deflate_init(stream_.get());
    stream_->level = 1;
    stream_->level_buf = workspace_.get();
    stream_->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream_->flush = SYNC_FLUSH;
    stream_->next_in = input + stored;
    stream_->avail_in = bytes - stored;
    stream_->next_out = std::copy_n(data, stored, std::ranges::copy(header, out_.get()).out);
    stream_->avail_out = kRoom - sizeof header - stored;
    if (isal_deflate_set_dict(stream_.get(), input, stored) != COMP_OK ||
        isal_deflate(stream_.get()) != COMP_OK || stream_->avail_out == 0)
      throw std::logic_error("gzip compression failed");
    return {{out_.get(), stream_->next_out}, crc32_gzip_refl(0, data, bytes), bytes};
  }

 private:
  static constexpr u32 kRoom = kPieceBytes + kPieceBytes / 8;  // Incompressible data grows a little.

  std::unique_ptr<isal_zstream> stream_ = std::make_unique_for_overwrite<isal_zstream>();
  std::unique_ptr<u8[]> workspace_ = std::make_unique_for_overwrite<u8[]>(ISAL_DEF_LVL1_DEFAULT);
  std::unique_ptr<u8[]> out_ = std::make_unique_for_overwrite<u8[]>(kRoom);
};

std::vector<DeflatedPiece> deflate_pieces(const u8* data, std::size_t bytes, Executor& threads) {
  std::vector<DeflatedPiece> pieces(ceil_div(bytes, kPieceBytes));
  threads.parallel_for(std::ssize(pieces), [&](i64 begin, i64 end) {
    Deflater deflate;
    for (i64 i = begin; i < end; ++i) {
      const u8* first = data + i * kPieceBytes;
      const auto count = static_cast<u32>(min(kPieceBytes, bytes - i * kPieceBytes));
      if (count == kPieceBytes && first[0] == 0 && memcmp(first, first + 1, count - 1) == 0) {
        // The air above and below a specimen is much of a label map, and always compresses alike.
        static const DeflatedPiece empty = deflate(first, count);
        pieces[i] = empty;
      } else {
        pieces[i] = deflate(first, count);
      }
    }
  });
  return pieces;
}

}  // namespace

std::vector<u8> deflated(std::span<const u8> bytes, Executor& threads) {
  std::vector<u8> stream;
  for (const DeflatedPiece& piece : deflate_pieces(bytes.data(), bytes.size(), threads))
    stream.insert(stream.end(), piece.deflated.begin(), piece.deflated.end());
  stream.insert(stream.end(), std::begin(kLastBlock), std::end(kLastBlock));
  return stream;
}

GzipFile::GzipFile(const std::filesystem::path& path, Executor& threads, std::string_view plain_header)
    : file_(path), threads_(threads) {
  // The gzip header (RFC 1952) gives no name, time or system.
  constexpr u8 kHeader[] = {0x1F, 0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xFF};
  file_.write(plain_header.data(), plain_header.size());
  file_.write(kHeader, sizeof kHeader);
}

void GzipFile::write(const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += kBatchBytes)
    append(deflate_pieces(static_cast<const u8*>(data) + done, min(kBatchBytes, bytes - done), threads_));
}

void GzipFile::append(std::span<const DeflatedPiece> pieces) {
  for (const DeflatedPiece& piece : pieces) {
    file_.write(piece.deflated.data(), piece.deflated.size());
    checksum_ = static_cast<u32>(crc32_combine(checksum_, piece.checksum, piece.bytes));
    length_ += piece.bytes;
  }
}

OutputFile& GzipFile::finish() {
  const u32 trailer[] = {checksum_, length_};
  file_.write(kLastBlock, sizeof kLastBlock);
  file_.write(trailer, sizeof trailer);
  file_.flush();
  return file_;
}

}  // namespace gpuseg
