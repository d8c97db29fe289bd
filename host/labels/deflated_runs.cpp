#include "host/labels/deflated_runs.h"

#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <array>

namespace gpuseg {
namespace {

/// Deflate (RFC 1951) repeats earlier bytes by matches of these lengths.
constexpr int kShortestMatch = 3, kLongestMatch = 258;
constexpr int kEndOfBlock = 256;

/// Returns ISA-L's Huffman code for labels, which favours low labels, long matches and a distance of 1.
const isal_hufftables& code_for_labels() {
  static const isal_hufftables code = [] {
    constexpr int kCommonLabels = 5;
    const auto counts = std::make_unique<isal_huff_histogram>();
    std::fill_n(counts->lit_len_histogram, kCommonLabels, 6'000);
    std::fill(counts->lit_len_histogram + kEndOfBlock + 1, std::end(counts->lit_len_histogram), 1'000);
    counts->lit_len_histogram[ISAL_DEF_LIT_LEN_SYMBOLS - 1] = 60'000;
    counts->dist_histogram[0] = 60'000;
    isal_hufftables made{};
    isal_create_hufftables(&made, counts.get());
    return made;
  }();
  return code;
}

/// Writes a deflate block in which a stretch of equal bytes is one literal, and matches at a distance of 1.
class StretchWriter {
 public:
  StretchWriter() {
    // The header's first bit would mark the stream's last block.
    put({code_.deflate_hdr[0] & ~1U, CHAR_BIT});
    for (u32 i = 1; i < code_.deflate_hdr_count; ++i) put({code_.deflate_hdr[i], CHAR_BIT});
    put({code_.deflate_hdr[code_.deflate_hdr_count], code_.deflate_hdr_extra_bits});
    for (const Bits one = match(kLongestMatch); long_matches_.count + one.count <= kWordBits;
         ++matches_at_once_)
      long_matches_ = long_matches_.then(one);
  }

  void add(int label, i64 length) {
    if (length == 0) return;
    put(literal(label));
    for (--length; length >= matches_at_once_ * kLongestMatch; length -= matches_at_once_ * kLongestMatch)
      put(long_matches_);
    for (; length >= kShortestMatch; length -= min<i64>(length, kLongestMatch))
      put(match(static_cast<int>(min<i64>(length, kLongestMatch))));
    for (; length > 0; --length) put(literal(label));
  }

  /// Ends the block. An empty uncompressed block after it makes the piece end on a whole byte.
  std::vector<u8> finish() && {
    put(literal(kEndOfBlock));
    put({0, 3});
    put({0, (CHAR_BIT - pending_count_ % CHAR_BIT) % CHAR_BIT});
    put({0xFFFF0000, kWordBits});
    const std::size_t bytes = words_.size() * sizeof(u32) + pending_count_ / CHAR_BIT;
    words_.push_back(static_cast<u32>(pending_));
    const auto* first = reinterpret_cast<const u8*>(words_.data());
    return {first, first + bytes};
  }

 private:
  /// These are up to 32 bits, of which the lowest is written first.
  struct Bits {
    u32 value = 0, count = 0;

    /// Unpacks an entry of ISA-L's tables of lengths and distances.
    static Bits of_entry(u32 entry) { return {entry >> 5, entry & 31}; }
    [[nodiscard]] Bits then(Bits next) const { return {value | next.value << count, count + next.count}; }
  };

  [[nodiscard]] Bits literal(int symbol) const {
    return {code_.lit_table[symbol], code_.lit_table_sizes[symbol]};
  }
  [[nodiscard]] Bits match(int length) const {
    return Bits::of_entry(code_.len_table[length - kShortestMatch]).then(Bits::of_entry(code_.dist_table[0]));
  }

  void put(Bits bits) {
    pending_ |= u64{bits.value} << pending_count_;
    pending_count_ += bits.count;
    if (pending_count_ < kWordBits) return;
    words_.push_back(static_cast<u32>(pending_));
    pending_ >>= kWordBits;
    pending_count_ -= kWordBits;
  }

  const isal_hufftables& code_ = code_for_labels();
  Bits long_matches_;
  i64 matches_at_once_ = 0;
  std::vector<u32> words_;
  u64 pending_ = 0;
  u32 pending_count_ = 0;
};

/// A CRC is linear. So a row adds a term for each end of a run, whatever came before and however long the
/// runs are.
class RowChecksums {
 public:
  explicit RowChecksums(const LabelRuns& labels) {
    const int width = labels.size().x;
    const z_crc_t* of_byte = get_crc_table();
    for (int label = 1; label < kLabelValues; ++label) {
      if (labels.voxels(label) == 0) continue;
      std::vector<u32>& tail = tails_[label] = std::vector<u32>(width + 1);
      u32 term = of_byte[label];
      for (int x = width - 1; x >= 0; --x, term = of_byte[term & 0xFF] ^ term >> CHAR_BIT)
        tail[x] = tail[x + 1] ^ term;
    }
    for (int place = 0; std::array<u32, 256> & table : after_empty_row_) {
      for (u32 bit = 1; bit < table.size(); bit *= 2) {
        const u32 term = after_zeros(bit << place, width);
        for (u32 lower = 0; lower < bit; ++lower) table[bit + lower] = table[lower] ^ term;
      }
      place += CHAR_BIT;
    }
  }

  /// Each of these returns the CRC's register after more bytes.
  static u32 after_zeros(u32 state, i64 count) { return static_cast<u32>(crc32_combine(state, 0, count)); }
  [[nodiscard]] u32 after(u32 state, RunRow row) const {
    u32 next = 0;
    for (const std::array<u32, 256>& table : after_empty_row_)
      next ^= table[std::exchange(state, state >> CHAR_BIT) & 0xFF];
    for (const Run& run : row) next ^= tails_[run.label][run.first] ^ tails_[run.label][run.end()];
    return next;
  }

 private:
  /// Entry x of a label's table is the term of a run from x to the row's end.
  std::array<std::vector<u32>, kLabelValues> tails_;
  std::array<std::array<u32, 256>, sizeof(u32)> after_empty_row_{};  // There is a table for each byte.
};

DeflatedPiece deflate_slices(const LabelRuns& labels, const RowChecksums& checksums, int begin, int end) {
  const Int3 size = labels.size();
  const Box box = labels.box().slices(begin, end);
  StretchWriter writer;
  u32 state = ~0U;
  i64 written = 0;
  i64 summed = 0;
  for (int z = box.low.z; z < box.high.z; ++z) {
    i64 start = offset_of({0, box.low.y, z - begin}, size);
    state = RowChecksums::after_zeros(state, start - summed);
    for (int y = box.low.y; y < box.high.y; ++y, start += size.x) {
      const RunRow row = labels.row(y, z);
      state = checksums.after(state, row);
      for (const Run& run : row) {
        writer.add(0, start + run.first - written);
        writer.add(run.label, run.length());
        written = start + run.end();
      }
    }
    summed = start;
  }
  const i64 bytes = (end - begin) * slice_area(size);
  writer.add(0, bytes - written);
  return {std::move(writer).finish(), ~RowChecksums::after_zeros(state, bytes - summed),
          static_cast<u32>(bytes)};
}

}  // namespace

std::vector<DeflatedPiece> deflate_runs(const LabelRuns& labels, Executor& threads) {
  constexpr i64 kPieceVoxels = 1 << 22;
  const Int3 size = labels.size();
  const auto slices = static_cast<int>(ceil_div(kPieceVoxels, slice_area(size)));
  const RowChecksums checksums(labels);
  return parallel_map(threads, ceil_div(size.z, slices), [&](int piece) {
    return deflate_slices(labels, checksums, piece * slices, min((piece + 1) * slices, size.z));
  });
}

}  // namespace gpuseg
