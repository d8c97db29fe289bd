#include "host/io/input_file.h"

#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "host/core/memory.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

constexpr std::array<u8, 2> kGzipMagic{0x1F, 0x8B};
constexpr std::size_t kBufferBytes = 1 << 18;

std::string system_message() { return std::generic_category().message(errno); }

}  // namespace

InputFile::InputFile(const std::filesystem::path& path, Compression compression, u64 start)
    : file_(nullptr, std::fclose), tap_(ReadDigest::tap(path)), compression_(compression), start_(start) {
  std::error_code error;
  file_bytes_ = std::filesystem::file_size(path, error);  // file_size also refuses pipes and devices.
  if (error) throw input_error("cannot be opened: {}", error.message());
  file_.reset(std::fopen(path.c_str(), "rb"));
  if (!file_) throw input_error("cannot be opened: {}", system_message());
  if (file_bytes_ == 0) throw input_error("the file is empty");
  if (file_bytes_ <= start) throw truncated_file();
  file_bytes_ -= start;
  if (compression == Compression::kDetect || compression == Compression::kZlib) {
    std::array<u8, 2> magic{};
    seek_raw(0);
    read_raw(magic.data(), magic.size());
    if (compression == Compression::kDetect) compression_ = Compression::kNone;
    if (magic == kGzipMagic) compression_ = Compression::kGzip;
  }
  if (compression_ != Compression::kNone) {
    inflater_ = std::make_unique<inflate_state>();
    compressed_.resize(kBufferBytes + kCacheLineBytes);
  }
  restart();
}

InputFile::~InputFile() = default;

void InputFile::seek_raw(u64 position) {
  if (fseeko(file_.get(), static_cast<off_t>(start_ + position), SEEK_SET) != 0)
    throw input_error("cannot be read: {}", system_message());
  position_ = raw_position_ = position;
}

void InputFile::restart() {
  seek_raw(0);
  if (!inflater_) return;
  split_ = std::make_unique<SplitInflater>();
  isal_inflate_init(inflater_.get());
  inflater_->crc_flag = compression_ == Compression::kGzip   ? ISAL_GZIP
                        : compression_ == Compression::kZlib ? ISAL_ZLIB
                                                             : ISAL_DEFLATE;
}

std::string InputFile::read_text(std::size_t limit) {
  std::string text(min<u64>(limit, max_bytes()), ' ');
  text.resize(read_some(text.data(), text.size()));
  return text;
}

u64 InputFile::max_bytes() const {
  constexpr u64 kBestDeflateRatio = 1032;
  return inflater_ ? file_bytes_ * kBestDeflateRatio : file_bytes_;
}

std::size_t InputFile::read_raw(void* out, std::size_t bytes) {
  const std::size_t got = std::fread(out, 1, bytes, file_.get());
  if (std::ferror(file_.get()) != 0) throw input_error("cannot be read: {}", system_message());
  tap_(start_ + std::exchange(raw_position_, raw_position_ + got), out, got);
  return got;
}

bool InputFile::inflate_ahead() {
  Executor* threads = ThreadLoan::for_file(file_bytes_);
  const auto read = [this](u8* buffer, std::size_t bytes) {
    u8* const first = in_phase_with(start_ + raw_position_, buffer);
    if (read_raw(first, bytes) < bytes) throw truncated_file();
    return first;
  };
  return threads != nullptr && compression_ == Compression::kGzip &&
         inflater_->block_state <= ISAL_BLOCK_CODED &&
         split_->inflate(*inflater_, file_bytes_ - min(raw_position_, file_bytes_), read, *threads);
}

std::size_t InputFile::inflate(u8* out, std::size_t bytes) {
  inflate_state& state = *inflater_;
  std::size_t done = 0;
  while (done < bytes) {
    const std::size_t ahead = split_->take(out + done, bytes - done);
    done += ahead;
    if (ahead > 0 || (state.avail_in == 0 && inflate_ahead())) continue;
    if (state.avail_in == 0) {
      state.next_in = in_phase_with(start_ + raw_position_, compressed_.data());
      state.avail_in = static_cast<u32>(read_raw(state.next_in, kBufferBytes));
    }
    const bool input_ended = state.avail_in == 0;
    if (state.block_state == ISAL_BLOCK_FINISH) {
      if (input_ended || compression_ != Compression::kGzip || *state.next_in != kGzipMagic[0])
        break;  // The remaining bytes are padding, and not another gzip member.
      isal_inflate_reset(&state);
      state.crc_flag = ISAL_GZIP;
    }
    state.next_out = out + done;
    state.avail_out = static_cast<u32>(min<std::size_t>(bytes - done, 1 << 30));
    if (isal_inflate(&state) != ISAL_DECOMP_OK)
      throw input_error("the compressed data is damaged; copy or download the file again");
    const std::size_t produced = state.next_out - (out + done);
    if (produced == 0 && input_ended && state.block_state != ISAL_BLOCK_FINISH) throw truncated_file();
    done += produced;
  }
  return done;
}

std::size_t InputFile::read_some(void* out, std::size_t bytes) {
  const std::size_t got = inflater_ ? inflate(static_cast<u8*>(out), bytes) : read_raw(out, bytes);
  position_ += got;
  return got;
}

void InputFile::read(void* out, std::size_t bytes) {
  if (read_some(out, bytes) < bytes) throw truncated_file();
}

void InputFile::read_at(u64 position, void* out, std::size_t bytes) {
  if (inflater_) {
    seek(position);
    return read(out, bytes);
  }
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = pread(fileno(file_.get()), static_cast<u8*>(out) + done, bytes - done,
                              static_cast<off_t>(start_ + position + done));
    if (got < 0) throw input_error("cannot be read: {}", system_message());
    if (got == 0) throw truncated_file();
    done += got;
  }
  tap_(start_ + position, out, bytes);
}

void InputFile::skip(u64 bytes) {
  std::vector<u8> discarded(min<u64>(bytes, kBufferBytes));
  while (bytes > 0) {
    const std::size_t got = read_some(discarded.data(), min<u64>(bytes, discarded.size()));
    if (got == 0) return;
    bytes -= got;
  }
}

void InputFile::seek(u64 position) {
  if (!inflater_) return seek_raw(position);
  if (position < position_) restart();
  skip(position - position_);
}

u64 InputFile::verify() {
  if (!inflater_) return 0;
  const u64 before = position_;
  skip(max_bytes());
  return position_ - before;
}

}  // namespace gpuseg
