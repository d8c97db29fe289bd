#include "host/io/split_inflater.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "host/core/memory.h"
#include "host/core/parallel.h"

namespace gpuseg {
namespace {

constexpr std::size_t kWindowBytes = ISAL_DEF_HIST_SIZE;

/// Each batch that is cut short halves the parts, and the stream is split no more after this many.
constexpr int kMaxFailures = 3;

std::unique_ptr<u8[]> huge_buffer(std::size_t bytes) {
  auto buffer = std::make_unique_for_overwrite<u8[]>(bytes);
  prefer_huge_pages(buffer.get(), bytes);
  return buffer;
}

/// Tells whether a block with its own Huffman codes may begin at a bit (RFC 1951, section 3.2.7). It must not
/// be the last block, and the code for its code lengths must be complete.
bool may_begin_block(const u8* stream, std::size_t bit) {
  const auto bits_at = [stream](std::size_t first) {
    u64 word = 0;
    memcpy(&word, stream + first / CHAR_BIT, sizeof word);
    return word >> first % CHAR_BIT;
  };
  const u64 head = bits_at(bit);
  if ((head & 7) != 4 || (head >> 3 & 31) > 29 || (head >> 8 & 31) > 29) return false;
  constexpr int kWholeCode = 128;
  int kraft_sum = 0;
  for (u64 left = (head >> 13 & 15) + 4, lengths = bits_at(bit + 17); left > 0; --left, lengths >>= 3)
    kraft_sum += (kWholeCode >> (lengths & 7)) % kWholeCode;
  return kraft_sum == kWholeCode;
}

}  // namespace

class SplitInflater::Part {
 public:
  explicit Part(std::size_t room) : room_(room), buffer_(huge_buffer(room)) {}

  void resume(const inflate_state& state, u8* input) {
    *state_ = state;
    state_->next_in = input;
    size_ = 0;
  }

  /// Begins at the first block of `input`, and returns the byte in which that block begins, or null.
  u8* begin_in(std::span<u8> input) {
    static constexpr u8 kZeros[kWindowBytes] = {};
    const std::size_t trial_bytes = min(kWindowBytes, input.size() / 4);
    for (std::size_t bit = 0; bit < input.size() / 2 * CHAR_BIT; ++bit) {
      if (!may_begin_block(input.data(), bit)) continue;
      u8* const first = &input[bit / CHAR_BIT];
      isal_inflate_init(state_.get());
      isal_inflate_set_dict(state_.get(), const_cast<u8*>(kZeros), kWindowBytes);  // ISA-L only copies them.
      state_->read_in = *first >> bit % CHAR_BIT;
      state_->read_in_length = static_cast<int>(CHAR_BIT - bit % CHAR_BIT);
      state_->next_in = first + 1;
      size_ = 0;
      if (inflate_to(first + trial_bytes)) return first;
    }
    return nullptr;
  }

  /// Inflates the input up to `end`, or until the buffer is full. Returns false at damage or at the stream's
  /// end.
  bool inflate_to(const u8* end) {
    const bool is_sound = run(end, buffer_.get() + size_, room_ - size_);
    size_ = state_->next_out - buffer_.get();
    return is_sound;
  }

  /// Tells whether the part has given all its output, and has stopped within the header of a block.
  [[nodiscard]] bool is_between_blocks() const {
    return state_->avail_in == 0 && size_ < room_ && state_->block_state == ISAL_BLOCK_HDR;
  }

  /// Runs a copy of the decoder on into the next part, and mends that. Returns whether they came to agree.
  bool mend(Part& next, const u8* end) const {
    Part own(kWindowBytes);
    own.resume(*state_, state_->next_in);
    for (std::size_t at = 0; at + kWindowBytes <= next.size_; at += kWindowBytes) {
      if (!own.run(end, own.buffer_.get(), kWindowBytes) || own.state_->avail_out > 0) return false;
      if (memcmp(own.buffer_.get(), &next.buffer_[at], kWindowBytes) == 0) return true;
      memcpy(&next.buffer_[at], own.buffer_.get(), kWindowBytes);
    }
    return false;
  }

  [[nodiscard]] const inflate_state& state() const { return *state_; }
  [[nodiscard]] std::span<const u8> output() const { return {buffer_.get(), size_}; }

 private:
  bool run(const u8* end, u8* out, std::size_t room) {
    state_->avail_in = static_cast<u32>(end - state_->next_in);
    state_->next_out = out;
    state_->avail_out = static_cast<u32>(room);
    return isal_inflate(state_.get()) == ISAL_DECOMP_OK && state_->bfinal == 0;
  }

  std::size_t room_, size_ = 0;
  std::unique_ptr<u8[]> buffer_;
  std::unique_ptr<inflate_state> state_ = std::make_unique_for_overwrite<inflate_state>();
};

SplitInflater::SplitInflater(std::size_t part_bytes) : part_bytes_(part_bytes) {}
SplitInflater::~SplitInflater() = default;

void SplitInflater::reserve(std::size_t parts) {
  constexpr int kBudgetDivisor = 8;
  if (parts < 2) return;
  parts = min(parts, memory_budget() / kBudgetDivisor / ((ThreadLoan::kMaxGrowth + 1) * part_bytes_));
  input_ = huge_buffer(parts * part_bytes_ + kCacheLineBytes);
  while (parts_.size() < parts) parts_.emplace_back(ThreadLoan::kMaxGrowth * part_bytes_);
}

bool SplitInflater::inflate(inflate_state& state, u64 left, const Reader& read, Executor& threads) {
  const std::size_t least = part_bytes_ >> kMaxFailures;
  if (parts_.empty() && failures_ == 0 && left >= 2 * part_bytes_)
    reserve(min<u64>(threads.thread_count(), left / (2 * least)));
  // The last block is left to `state`, which checks the stream's trailer.
  left -= min<u64>(left, least / 4);
  const auto count = static_cast<int>(min<u64>(parts_.size(), left / least));
  if (count < 2 || failures_ == kMaxFailures) {
    failures_ = kMaxFailures;
    input_.reset();
    parts_.clear();
    return false;
  }
  const auto each = min<std::size_t>(part_bytes_ >> failures_, left / count);
  u8* const input = read(input_.get(), count * each);
  const u8* const end = input + count * each;

  parts_[0].resume(state, input);
  std::vector<const u8*> starts = parallel_map(threads, count, [&](int i) -> const u8* {
    return i == 0 ? input : parts_[i].begin_in({input + i * each, each});
  });
  const auto found = static_cast<int>(std::ranges::find(starts, nullptr) - starts.begin());
  // ISA-L may hold back a block's last symbols until it has a word of input beyond them.
  const auto end_of = [&](int i) { return i + 1 < found ? starts[i + 1] + sizeof(u64) : end; };
  const std::vector<int> is_sound =
      parallel_map(threads, found, [&](int i) { return int{parts_[i].inflate_to(end_of(i))}; });
  const std::vector<int> is_mended = parallel_map(threads, found, [&](int i) {
    return int{is_sound[i] != 0 &&
               (i == 0 || (parts_[i - 1].is_between_blocks() && parts_[i - 1].mend(parts_[i], end)))};
  });
  const auto kept = static_cast<int>(std::ranges::find(is_mended, 0) - is_mended.begin());
  const std::vector<u32> checksums = parallel_map(threads, kept, [&](int i) {
    return i == 0 ? parts_[0].state().crc
                  : crc32_gzip_refl(0, parts_[i].output().data(), parts_[i].output().size());
  });

  failures_ += kept < count ? 1 : 0;
  state.next_in = input;
  for (int i = 0; i < kept; ++i) {
    const std::span<const u8> bytes = output_.emplace_back(parts_[i].output());
    const inflate_state before = std::exchange(state, parts_[i].state());
    if (i == 0) continue;
    state.crc_flag = before.crc_flag;
    state.wrapper_flag = before.wrapper_flag;
    state.crc = static_cast<u32>(crc32_combine(before.crc, checksums[i], std::ssize(bytes)));
    state.total_out = before.total_out + static_cast<u32>(bytes.size());
    ++parts_ahead_;
  }
  state.avail_in = static_cast<u32>(end - state.next_in);
  return true;
}

std::size_t SplitInflater::take(u8* out, std::size_t bytes) {
  while (!output_.empty() && output_[0].empty()) output_.pop_front();
  if (output_.empty()) return 0;
  bytes = min(bytes, output_[0].size());
  memcpy(out, output_[0].data(), bytes);
  output_[0] = output_[0].subspan(bytes);
  return bytes;
}

}  // namespace gpuseg
