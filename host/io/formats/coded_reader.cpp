// Reads voxels that are stored as runs, as text or as VAX numbers, and so must be decoded in order.
#include "host/io/formats/block_reader.h"

#include "host/core/text.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

struct SampleRun {
  float value = 0;
  i64 length = 0;
};

class Decoder {
 public:
  Decoder(const std::filesystem::path& path, const BlockLayout& layout)
      : file_(path, layout.compression, layout.start),
        coding_(layout.coding),
        stored_bytes_(layout.stored_bytes.value_or(UINT64_MAX)),
        is_signed_(layout.type.kind == SampleType::Kind::kSigned) {
    constexpr u64 kLongestRun = 255;
    if (static_cast<u64>(voxel_count(layout.header.geometry.size)) > kLongestRun * file_.max_bytes())
      throw truncated_file();
    file_.seek(layout.skip);
    if (coding_ == Coding::kScancoBinaryRuns) two_values_ = {sample(), sample()};
  }

  template <class T>
  void decode(T* to, i64 count) {
    while (count > 0) {
      if (run_.length == 0) run_ = next();
      const i64 taken = min(run_.length, count);
      to = std::fill_n(to, taken, static_cast<T>(run_.value));
      run_.length -= taken;
      count -= taken;
    }
  }

  /// Decodes the rest of the data, and returns the number of voxels in it.
  u64 count_rest() {
    u64 count = run_.length;
    if (coding_ == Coding::kText) {
      while (parse_number(word())) ++count;
      return count;
    }
    while (has_byte() && file_.position() - (buffer_.size() - at_) < stored_bytes_) count += next().length;
    return count;
  }

 private:
  SampleRun next() {
    switch (coding_) {
      case Coding::kText:
        return {number(), 1};
      case Coding::kAmiraRuns:
        return amira_run();
      case Coding::kScancoRuns:
        return {sample(), byte()};
      case Coding::kScancoBinaryRuns:
        return binary_run();
      default:
        return {from_vax(std::bit_cast<u32>(std::array{byte(), byte(), byte(), byte()})), 1};
    }
  }

  bool has_byte() {
    constexpr std::size_t kBufferBytes = 1 << 16;
    if (at_ == buffer_.size()) {
      buffer_ = file_.read_text(kBufferBytes);
      at_ = 0;
    }
    return at_ < buffer_.size();
  }
  u8 byte() {
    if (!has_byte()) throw truncated_file();
    return static_cast<u8>(buffer_[at_++]);
  }
  float sample() {
    return is_signed_ ? static_cast<float>(static_cast<std::int8_t>(byte())) : static_cast<float>(byte());
  }

  /// Returns the next word of the text, which is empty at its end.
  std::string word() {
    constexpr std::size_t kMaxDigits = 64;
    std::string letters;
    while (has_byte() && letters.size() < kMaxDigits) {
      if (const u8 letter = byte(); letter > ' ' && letter != ',') {
        letters += static_cast<char>(letter);
      } else if (!letters.empty()) {
        break;
      }
    }
    return letters;
  }

  float number() {
    const std::string text = word();
    if (text.empty()) throw truncated_file();
    const std::optional<double> value = parse_number(text);
    if (!value && lower_case(text) != "nan") throw input_error("its voxels are text, and one is no number");
    return value ? static_cast<float>(clamp(*value, -1e38, 1e38)) : NAN;
  }

  /// Reads Amira's next run. A count with its high bit set precedes that many literal bytes, and any other
  /// count precedes one byte to repeat.
  SampleRun amira_run() {
    if (literals_ == 0) {
      const int count = byte();
      if (count < 0x80) return {sample(), count};
      literals_ = count - 0x80;
      return {};
    }
    --literals_;
    return {sample(), 1};
  }

  /// Reads Scanco's next run of two alternating values. The length 255 means 254 voxels and no change of
  /// value.
  SampleRun binary_run() {
    const SampleRun run{two_values_[0], byte()};
    if (run.length == 255) return {run.value, 254};
    std::swap(two_values_[0], two_values_[1]);
    return run;
  }

  InputFile file_;
  Coding coding_;
  u64 stored_bytes_;
  bool is_signed_;
  std::string buffer_;
  std::size_t at_ = 0;
  SampleRun run_;
  int literals_ = 0;
  std::array<float, 2> two_values_{};
};

}  // namespace

std::unique_ptr<ScanReader> open_coded(const std::filesystem::path& file, const BlockLayout& layout) {
  ScanHeader header = layout.header;
  header.encoding.type =
      layout.type.bytes == 1 && layout.coding != Coding::kText ? layout.type.voxel_type() : VoxelType::kF32;
  auto decoder = std::make_shared<Decoder>(file, layout);
  return slice_reader(header, false, [=, next_slice = 0](int z, void* out) mutable {
    if (z < next_slice) {
      decoder = std::make_shared<Decoder>(file, layout);
      next_slice = 0;
    }
    with_voxel_type(header.encoding.type, [&]<class T>(T) {
      for (; next_slice <= z; ++next_slice)
        decoder->decode(static_cast<T*>(out), slice_area(header.geometry.size));
    });
    // A wrong size leaves out at least a layer of voxels, whereas an encoder may let its last run go on a
    // little.
    const Int3 size = header.geometry.size;
    if (const u64 rest = next_slice == size.z ? decoder->count_rest() : 0;
        rest >= static_cast<u64>(voxel_count(size) / largest(size)))
      throw spare_voxels(layout, rest * layout.type.bytes);
  });
}

}  // namespace gpuseg
