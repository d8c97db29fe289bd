// Whole numbers of n bits lie on a circle of 2ⁿ values, and their type says where the circle is cut.
// Neighbouring voxels are mostly close on that circle. So the type is wrong if many neighbours lie on either
// side of its cut, while there is another cut that hardly any do.
#include "host/io/wrapped_values.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "kernels/core/vectorised.h"

namespace gpuseg {
namespace {

constexpr struct {
  i64 rows = 2048;  // About this many rows of the scan are sampled.
  float min_period = 256, max_period = 65536;
  int cuts = 64;       // This many places on the circle are tried as its cut.
  int close_cuts = 4;  // Neighbours are close if they are no more than this many of those places apart.
  int min_jumps = 16;  // At least this many close neighbours must lie across the type's cut.
  int min_ratio = 16;  // The right cut is crossed this many times less often.
} kWrapping;

/// The values that a scan may have, which are from `low` up to but not including `low` + `period`.
struct ValueRange {
  float low, period;
};

/// Returns the range of the narrowest type that holds the samples. It may be narrower than the file's own, as
/// for 12 bits in 16, or for integers that were later saved as floats.
std::optional<ValueRange> narrowest_range(float lowest, float highest) {
  const float needed = lowest < 0 ? 2 * max(-lowest, highest + 1) : highest + 1;
  if (!(needed > kWrapping.min_period / 2 && needed <= kWrapping.max_period)) return std::nullopt;
  const auto period = static_cast<float>(std::bit_ceil(static_cast<u32>(std::ceil(needed))));
  return ValueRange{lowest < 0 ? -period / 2 : 0, period};
}

/// Returns the cut that is hardly crossed, as its number of places after the type's own cut, or 0 if there is
/// none. It is the other sign's cut if that will do, and else the middle of the widest free arc.
int free_cut(const std::vector<int>& crossings) {
  const auto is_free = [&](int cut) { return crossings[cut] * kWrapping.min_ratio <= crossings[0]; };
  if (is_free(kWrapping.cuts / 2)) return kWrapping.cuts / 2;
  int best = 0;
  for (int cut = 1, width = 0, widest = 0; cut < kWrapping.cuts; ++cut) {
    width = crossings[cut] == 0 ? width + 1 : 0;
    if (width > widest) best = cut - width / 2;
    widest = max(widest, width);
  }
  return best;
}

/// Counts the close neighbours across each cut. The two `extremes` are left out, as they may be padding or
/// clipped values.
template <class T>
std::vector<int> count_crossings(std::span<const T> samples, ValueRange range, std::pair<T, T> extremes) {
  const auto is_between = [&](T value) { return value > extremes.first && value < extremes.second; };
  const auto place = [&](T value) {
    const float share = (static_cast<float>(value) - range.low) / range.period;
    return min(static_cast<int>(share * static_cast<float>(kWrapping.cuts)), kWrapping.cuts - 1);
  };
  std::vector<int> crossings(kWrapping.cuts);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    if (!is_between(samples[i - 1]) || !is_between(samples[i])) continue;
    int from = place(min(samples[i - 1], samples[i]));
    int to = place(max(samples[i - 1], samples[i]));
    if (to - from > kWrapping.cuts / 2) to = std::exchange(from, to) + kWrapping.cuts;
    if (to - from > kWrapping.close_cuts) continue;
    for (int cut = from + 1; cut <= to; ++cut) ++crossings[cut % kWrapping.cuts];
  }
  return crossings;
}

/// Returns the range in which the samples' values truly lie, or null if they do not wrap around.
template <class T>
std::optional<ValueRange> unwrapped_range(std::span<const T> samples) {
  // This quick pass clears nearly all scans, because none of their steps spans most of the range.
  const auto [lowest, highest, steepest] = vectorised([&] {
    using Step = decltype(T{} - T{});
    T low = std::numeric_limits<T>::max();
    T high = std::numeric_limits<T>::lowest();
    Step step = 0;
    for (std::size_t i = 1; i < samples.size(); ++i) {
      low = std::min(low, samples[i]);
      high = std::max(high, samples[i]);
      step = std::max(step, std::abs(samples[i] - samples[i - 1]));
    }
    return std::tuple(low, high, static_cast<float>(step));
  });
  const std::optional<ValueRange> range =
      narrowest_range(static_cast<float>(lowest), static_cast<float>(highest));
  if (!range) return std::nullopt;
  const float arc = range->period / static_cast<float>(kWrapping.cuts);
  if (steepest < range->period - arc * static_cast<float>(kWrapping.close_cuts + 1)) return std::nullopt;
  const std::vector<int> crossings = count_crossings(samples, *range, {lowest, highest});
  const int cut = crossings[0] >= kWrapping.min_jumps ? free_cut(crossings) : 0;
  if (cut == 0) return std::nullopt;
  // The circle does not say which turn the values are on, so they are taken to begin near 0.
  const float low = range->low + arc * static_cast<float>(cut);
  return ValueRange{low < range->period / 2 ? low : low - range->period, range->period};
}

/// The watching reader throws this to end the work on a scan whose values wrap around.
struct ValuesWrap : std::exception {
  explicit ValuesWrap(ValueRange found) : range(found) {}
  ValueRange range;
};

/// Passes on another reader's voxels, and keeps evenly spread rows of them until it has seen all the slices.
class WatchingReader final : public ScanReader {
 public:
  explicit WatchingReader(ScanReader& scan)
      : scan_(scan), size_(scan.header().geometry.size), is_seen_(size_.z), unseen_(size_.z) {
    header_ = scan.header();
    row_bytes_ = header_.slice_bytes() / size_.y;
    const i64 rows = i64{size_.y} * size_.z;
    // A stride that shares no factor with the slices' height takes other rows from each slice.
    stride_ = ceil_div(rows, kWrapping.rows);
    while (std::gcd(stride_, i64{size_.y}) != 1) ++stride_;
    samples_.resize(ceil_div(rows, stride_) * row_bytes_);
  }

  [[nodiscard]] bool is_concurrent() const override { return scan_.is_concurrent(); }
  void read(int first, int count, void* out) override {
    scan_.read(first, count, out);
    watch(first, count, out);
  }
  const void* in_memory_of(Executor& executor, Volume<u8>& storage) override {
    const void* voxels = scan_.in_memory_of(executor, storage);
    if (voxels != nullptr && executor.stream() == nullptr) watch(0, size_.z, voxels);
    return voxels;
  }

 private:
  void watch(int first, int count, const void* voxels) {
    for (int z = first; z < first + count; ++z) {
      if (is_seen_[z].exchange(true)) continue;
      for (i64 sample = ceil_div(i64{z} * size_.y, stride_); sample * stride_ < i64{z + 1} * size_.y;
           ++sample) {
        const i64 row = sample * stride_ - i64{first} * size_.y;
        memcpy(&samples_[sample * row_bytes_], static_cast<const u8*>(voxels) + row * row_bytes_, row_bytes_);
      }
      if (--unseen_ == 0) judge();
    }
  }

  void judge() {
    const std::vector<u8> bytes = std::move(samples_);
    const std::optional<ValueRange> range = with_voxel_type(header_.encoding.type, [&]<class T>(T) {
      return unwrapped_range(std::span(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)));
    });
    if (range) throw ValuesWrap(*range);
  }

  ScanReader& scan_;
  Int3 size_;
  std::size_t row_bytes_ = 0;
  i64 stride_ = 1;
  std::vector<u8> samples_;
  std::vector<std::atomic<bool>> is_seen_;
  std::atomic<int> unseen_;
};

/// Returns a reader of the scan's values, brought into `range`. It stores them counted from the range's
/// start, as unsigned numbers of their own width or as floats.
std::unique_ptr<ScanReader> unwrapped(ScanReader& scan, ValueRange range) {
  ScanHeader header = scan.header();
  const VoxelType stored = header.encoding.type;
  if (stored == VoxelType::kI16) header.encoding.type = VoxelType::kU16;
  header.encoding.intercept += header.encoding.slope * range.low;
  const i64 area = slice_area(header.geometry.size);
  return slice_reader(header, scan.is_concurrent(), [=, &scan](int z, void* out) {
    scan.read(z, 1, out);
    with_voxel_type(stored, [&]<class T>(T) {
      using Unsigned = std::conditional_t<std::is_same_v<T, i16>, u16, T>;
      std::transform(
          static_cast<const T*>(out), static_cast<const T*>(out) + area, static_cast<Unsigned*>(out),
          [&](T value) {
            const float offset = static_cast<float>(value) - range.low;
            return static_cast<Unsigned>(offset - range.period * std::floor(offset / range.period));
          });
    });
  });
}

}  // namespace

void with_unwrapped_values(ScanReader& scan, const std::function<void(ScanReader&)>& work) try {
  WatchingReader watching(scan);
  work(watching);
} catch (const ValuesWrap& found) {
  const std::string note = fmt::format(
      "its stored values wrap around, as when unsigned ones are taken for signed or the reverse; they are "
      "read "
      "as running from {:g} to {:g}",
      found.range.low, found.range.low + found.range.period - 1);
  // A scan is labelled a second time if its GPU fails.
  if (std::ranges::count(scan.header().notes, note, &Note::text) == 0) scan.add_note(note);
  work(*unwrapped(scan, found.range));
}

}  // namespace gpuseg
