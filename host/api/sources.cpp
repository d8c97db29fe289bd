#include "host/api/sources.h"

#include <algorithm>
#include <utility>

#include "host/api/session.h"

namespace gpuseg::api {
namespace {

Geometry geometry_of(const Array& array) {
  if (std::min({array.size[0], array.size[1], array.size[2]}) < 1 || array.first == nullptr)
    throw input_error("is empty");
  Geometry geometry{checked_size(array.size[0], array.size[1], array.size[2]), Geometry::kMillimetres};
  if (array.affine) {
    const Affine& a = geometry.sform = *array.affine;
    geometry.sform_code = 1;
    for (int i = 0; i < 4; ++i) {
      const double length = std::hypot(a[0][i], a[1][i], a[2][i]);
      if (!std::isfinite(length)) throw input_error("its transform is not finite");
      if (i < 3) geometry.voxel_size[i] = length;
    }
  }
  geometry.voxel_size = array.spacing_mm.value_or(geometry.voxel_size);
  return geometry;
}

/// Reads the caller's array where it lies, whatever its strides and type.
class ArrayReader final : public ScanReader {
 public:
  explicit ArrayReader(const Array& array) : first_(static_cast<const u8*>(array.first)) {
    const std::optional<SampleType> type = SampleType::named(array.type);
    if (!type) throw input_error("holds {}; expected integers, float32 or float64", array.type);
    type_ = {type->kind, type->bytes, array.big_endian};
    const Encoding encoding{type_.voxel_type(), static_cast<float>(array.slope),
                            static_cast<float>(array.intercept)};
    if (!std::isnormal(encoding.slope) || !std::isfinite(encoding.intercept))
      throw input_error("its slope is 0, or its slope or intercept is not finite");
    header_ = {geometry_of(array), encoding, "array", {}, {}};
    const std::array<i64, 3> dense{type_.bytes, type_.bytes * array.size[0],
                                   type_.bytes * array.size[0] * array.size[1]};
    strides_ = array.strides.value_or(dense);
    const bool converted = type_.swapped || std::cmp_not_equal(bytes_of(encoding.type), type_.bytes) ||
                           (type_.bytes == 4 && type_.kind != SampleType::Kind::kFloat);
    as_read_ = !converted && strides_ == dense && reinterpret_cast<std::uintptr_t>(first_) % type_.bytes == 0;
  }

  [[nodiscard]] Memory memory() const override { return {true, as_read_ ? first_ : nullptr}; }

  void read(int first, int count, void* out) override {
    constexpr decltype(&ArrayReader::gather<1>) kByWidth[] = {
        &ArrayReader::gather<1>, &ArrayReader::gather<2>, &ArrayReader::gather<4>, &ArrayReader::gather<8>};
    read_samples(type_, count * slice_area(header_.geometry.size), out, [&](void* to, std::size_t /*bytes*/) {
      (this->*kByWidth[lowest_bit(type_.bytes)])(first_ + first * strides_[2], count, static_cast<u8*>(to));
    });
  }

 private:
  /// In C order it is z that runs fastest, so a short run of x is taken through all the slices: that uses the
  /// whole of each cache line on both sides.
  template <int kBytes>
  void gather(const u8* from, int slices, u8* to) const {
    const Int3 size = header_.geometry.size;
    const auto [along_x, along_y, along_z] = strides_;
    const int run = along_x == kBytes ? size.x : 64 / kBytes;
    for (int y = 0; y < size.y; ++y) {
      for (int start = 0; start < size.x; start += run) {
        const int count = min(run, size.x - start);
        for (int z = 0; z < slices; ++z) {
          const u8* in = from + start * along_x + y * along_y + z * along_z;
          u8* out = to + kBytes * offset_of({start, y, z}, size);
          if (along_x == kBytes) {
            memcpy(out, in, i64{count} * kBytes);
          } else {
            for (i64 i = 0; i < count; ++i) memcpy(out + i * kBytes, in + i * along_x, kBytes);
          }
        }
      }
    }
  }

  const u8* first_;
  SampleType type_;
  std::array<i64, 3> strides_{};
  bool as_read_ = false;
};

/// Throws Cancelled at the next read once the session is stopped.
class StoppableReader final : public ScanReader {
 public:
  StoppableReader(std::unique_ptr<ScanReader> reader, std::stop_token stop)
      : reader_(std::move(reader)), stop_(std::move(stop)) {
    header_ = reader_->header();
  }

  [[nodiscard]] Memory memory() const override { return reader_->memory(); }
  [[nodiscard]] bool is_concurrent() const override { return reader_->is_concurrent(); }
  void read(int first, int count, void* out) override {
    throw_if_stopped(stop_);
    reader_->read(first, count, out);
  }

 private:
  std::unique_ptr<ScanReader> reader_;
  std::stop_token stop_;
};

}  // namespace

ScanSource source_of(const Scan& scan, const std::string& role, const Session& session) {
  const auto* raw = std::get_if<RawFile>(&scan);
  const auto* path = raw != nullptr ? &raw->path : std::get_if<std::filesystem::path>(&scan);
  const auto stoppable = [stop = session.stop](std::unique_ptr<ScanReader> reader) {
    return std::make_unique<StoppableReader>(std::move(reader), stop);
  };
  if (path == nullptr)
    return {role,
            [=, array = std::get<Array>(scan)] { return stoppable(std::make_unique<ArrayReader>(array)); }};
  return {*path, [=, file = *path, layout = raw != nullptr ? std::optional(raw->layout) : std::nullopt] {
            return stoppable(open_scan(file, layout));
          }};
}

}  // namespace gpuseg::api
