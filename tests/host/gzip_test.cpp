// Tests the compression of runs and the inflation of a stream in parts, against zlib.
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "host/io/input_file.h"
#include "host/labels/deflated_runs.h"
#include "kernels/core/random.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

std::string gzip(std::string plain, int level, int strategy = Z_DEFAULT_STRATEGY) {
  constexpr int kGzipWindowBits = MAX_WBITS + 16;
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, level, Z_DEFLATED, kGzipWindowBits, 8, strategy) == Z_OK);
  std::string packed(deflateBound(&stream, plain.size()), ' ');
  stream.next_in = reinterpret_cast<u8*>(plain.data());
  stream.avail_in = plain.size();
  stream.next_out = reinterpret_cast<u8*>(packed.data());
  stream.avail_out = packed.size();
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

/// Returns the bytes of noisy 16-bit voxels, of which `change(i, byte)` may replace some.
template <class Change>
std::string voxels(std::size_t bytes, const Change& change) {
  Random random(7);
  std::string plain(bytes, ' ');
  for (std::size_t i = 0; i < bytes; ++i)
    plain[i] = static_cast<char>(change(i, random.bits() % (i % 2 == 0 ? 256 : 8)));
  return plain;
}
u32 unchanged(std::size_t /*index*/, u32 byte) { return byte; }

/// Inflates with small parts, checks the bytes and the trailer, and returns how many parts were taken ahead.
int parts_ahead(std::string packed, const std::string& plain) {
  CpuExecutor threads(3);
  SplitInflater split(256 << 10);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_GZIP;
  std::string found(plain.size() + 1, ' ');
  u8* out = reinterpret_cast<u8*>(found.data());
  u8* const end = out + found.size();
  std::span rest(reinterpret_cast<u8*>(packed.data()), packed.size());
  const auto read = [&](u8* /*buffer*/, std::size_t bytes) {
    return std::exchange(rest, rest.subspan(bytes)).data();
  };
  while (!rest.empty()) {
    if (!split.inflate(*state, rest.size(), read, threads)) {
      state->avail_in = rest.size();
      state->next_in = read(nullptr, rest.size());
    }
    while (const std::size_t taken = split.take(out, end - out)) out += taken;
    state->next_out = out;
    state->avail_out = end - out;
    REQUIRE(isal_inflate(state.get()) == ISAL_DECOMP_OK);
    out = state->next_out;
  }
  CHECK(state->block_state == ISAL_BLOCK_FINISH);
  CHECK((found.substr(0, found.size() - (end - out)) == plain));
  return split.parts_ahead();
}

}  // namespace

TEST_CASE("runs are compressed without loss, however long they are") {
  std::vector<Int3> sizes(std::begin(kAwkwardSizes), std::end(kAwkwardSizes));
  sizes.push_back({2100, 700, 7});
  CpuExecutor threads(3);
  Random random(5);
  for (const Int3 size : sizes) {
    for (const u32 longest : {1, 4, 530, 1 << 22}) {
      INFO(size, " with runs of up to ", longest);
      if (voxel_count(size) > i64{longest} << 16) continue;
      std::vector<u8> voxels;
      while (std::ssize(voxels) < voxel_count(size))
        voxels.insert(voxels.end(), 1 + random.bits() % longest, random.bits() % 2 * random.bits());
      voxels.resize(voxel_count(size));
      z_stream stream{};
      REQUIRE(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
      std::vector<u8> plain(voxels.size() + 1);
      stream.next_out = plain.data();
      stream.avail_out = plain.size();
      for (DeflatedPiece& piece : deflate_runs(runs_of(voxels, size), threads)) {
        const u8* first = stream.next_out;
        stream.next_in = piece.deflated.data();
        stream.avail_in = piece.deflated.size();
        CHECK(inflate(&stream, Z_SYNC_FLUSH) == Z_OK);
        CHECK(stream.next_out - first == piece.bytes);
        CHECK(crc32(0, first, piece.bytes) == piece.checksum);
      }
      plain.resize(stream.total_out);
      inflateEnd(&stream);
      CHECK((plain == voxels));
    }
  }
}

TEST_CASE("a noisy scan is inflated in parts, and other streams in order") {
  constexpr std::size_t kBytes = 4 << 20;
  const std::string noisy = voxels(kBytes, unchanged);
  for (const int level : {1, 6}) CHECK(parts_ahead(gzip(noisy, level), noisy) >= 6);
  CHECK(parts_ahead(gzip(noisy, 0), noisy) == 0);
  CHECK(parts_ahead(gzip(noisy, 1, Z_FIXED), noisy) == 0);

  // Air overflows a part's room, and a pattern that is only ever copied is never washed out.
  const std::string airy =
      voxels(3 * kBytes, [](std::size_t i, u32 byte) { return i % kBytes < kBytes / 4 ? byte : 0; });
  CHECK(parts_ahead(gzip(airy, 1), airy) >= 1);
  const std::string patterned =
      voxels(kBytes, [](std::size_t i, u32 byte) { return i % 512 < 32 ? 100 + i % 512 : byte; });
  CHECK(parts_ahead(gzip(patterned, 6), patterned) == 0);
  // Stored blocks of a stream that was compressed twice hold false starts.
  const std::string inner = gzip(noisy, 1);
  CHECK(parts_ahead(gzip(inner, 0), inner) == 0);
}

TEST_CASE("a large gzip file is read with lent threads, in members too, and its damage is found") {
  const Scratch scratch;
  CpuExecutor threads(3);
  const auto read = [&](const std::string& packed, std::size_t bytes) {
    write_file(scratch / "a.gz", packed);
    const ThreadLoan loan(threads, bytes);
    return InputFile(scratch / "a.gz").read_text(bytes + 1);
  };
  const std::string plain = voxels(26 << 20, unchanged);
  std::string packed = gzip(plain, 1, Z_HUFFMAN_ONLY);
  REQUIRE(packed.size() > 16 << 20);
  CHECK((read(packed, plain.size()) == plain));
  CHECK((read(packed + packed, 2 * plain.size()) == plain + plain));
  CHECK_ERROR(read(packed.substr(0, packed.size() - 9), plain.size()), "cut short");
  packed[packed.size() / 2] ^= 1;
  CHECK_ERROR(read(packed, 2 * plain.size()), "damaged");
}

}  // namespace gpuseg::test
