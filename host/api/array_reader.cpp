// Reads the caller's array in place, on the host or on a GPU, whatever its strides and type.
#include "host/api/sources.h"

#include <algorithm>
#include <utility>

#include "host/device/gpu.h"
#include "kernels/image/gather.h"

namespace gpuseg::api {
namespace {

Geometry geometry_of(const Array& array) {
  if (std::min({array.size[0], array.size[1], array.size[2]}) < 1 || array.first == nullptr)
    throw input_error("is empty");
  Geometry geometry{checked_size(array.size[0], array.size[1], array.size[2]), Geometry::kMillimetres};
  if (array.affine) {
    const Affine& a = geometry.sform = *array.affine;
    geometry.sform_code = max(array.sform_code, 1);
    for (int i = 0; i < 4; ++i) {
      if (!std::isfinite(std::hypot(a[0][i], a[1][i], a[2][i])))
        throw input_error("its transform is not finite");
    }
  }
  geometry.voxel_size = array.spacing_mm.value_or(Spacing{});
  return geometry;
}

class ArrayReader : public ScanReader {
 protected:
  explicit ArrayReader(const Array& array) : first_(static_cast<const u8*>(array.first)) {
    const std::optional<SampleType> type = SampleType::named(array.type);
    if (!type) throw input_error("holds {}; expected integers, float32 or float64", array.type);
    type_ = {type->kind, type->bytes, array.big_endian};
    const Encoding encoding{type_.voxel_type(), static_cast<float>(array.slope),
                            static_cast<float>(array.intercept)};
    if (!std::isnormal(encoding.slope) || !std::isfinite(encoding.intercept))
      throw input_error("its slope is 0, or its slope or intercept is not finite");
    header_ = {geometry_of(array), encoding, "array", {}, {}};
    if (!array.spacing_mm || array.sform_code > 0) reconcile_geometry();
    const std::array<i64, 3> dense{type_.bytes, type_.bytes * array.size[0],
                                   type_.bytes * array.size[0] * array.size[1]};
    strides_ = array.strides.value_or(dense);
    aligned_ =
        (reinterpret_cast<std::intptr_t>(first_) | strides_[0] | strides_[1] | strides_[2]) % type_.bytes ==
        0;
    with_conversion(type_, [&]<class From, class To>(From, To) {
      as_read_ = std::is_same_v<From, To> && !type_.swapped && strides_ == dense && aligned_;
    });
  }

  const u8* first_;
  SampleType type_;
  std::array<i64, 3> strides_{};
  bool aligned_ = false;
  bool as_read_ = false;
};

class HostArrayReader final : public ArrayReader {
 public:
  explicit HostArrayReader(const Array& array) : ArrayReader(array) {}

  [[nodiscard]] bool is_concurrent() const override { return true; }
  const void* in_memory_of(Executor& executor, Volume<u8>& /*storage*/) override {
    return as_read_ && executor.stream() == nullptr ? first_ : nullptr;
  }
  void read(int first, int count, void* out) override {
    // At most this many slices are converted at a time, which keeps the conversion's buffer small.
    constexpr int kSlicesAtOnce = 64;
    for (int z = 0; z < count; z += kSlicesAtOnce) {
      const int slices = min(kSlicesAtOnce, count - z);
      read_samples(type_, slices * slice_area(header_.geometry.size),
                   static_cast<u8*>(out) + z * header_.slice_bytes(), [&](void* to, std::size_t /*bytes*/) {
                     with_conversion(type_, [&]<class From>(From, auto) {
                       gather<sizeof(From)>(first_ + (first + z) * strides_[2], slices, static_cast<u8*>(to));
                     });
                   });
    }
  }

 private:
  /// Copies strided voxels into dense slices. In C order z runs fastest, so a short run of x is taken through
  /// all the slices, which uses whole cache lines on both sides.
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
};

class GpuArrayReader final : public ArrayReader {
 public:
  explicit GpuArrayReader(const Array& array) : ArrayReader(array), place_(array.gpu.value()) {
    if (type_.swapped || !aligned_)
      throw input_error("is in a GPU's memory, so it must be little-endian and aligned");
  }

  const void* in_memory_of(Executor& executor, Volume<u8>& storage) override {
    if (executor.stream() == nullptr || executor.stream()->device != place_.device) return nullptr;
    return slices(executor, 0, header_.geometry.size.z, storage);
  }
  /// Downloads slices from the GPU, for the work that only the host does.
  void read(int first, int count, void* out) override {
    if (!own_) own_ = make_cuda_executor(place_.device, 1);
    Volume<u8> storage;
    const std::size_t bytes = count * header_.slice_bytes();
    own_->read(slices(*own_, first, count, storage), bytes,
               [&](const void* voxels) { memcpy(out, voxels, bytes); });
  }

 private:
  const void* slices(Executor& executor, int first, int count, Volume<u8>& storage) {
    follow(*executor.stream(), place_.stream);
    const u8* start = first_ + first * strides_[2];
    if (as_read_) return start;
    const Int3 size{header_.geometry.size.x, header_.geometry.size.y, count};
    with_conversion(type_, [&]<class From, class To>(From, To) {
      storage = Volume<u8>(executor, size * Int3{sizeof(To), 1, 1});
      gather(executor,
             Strided<From>{reinterpret_cast<const From*>(start),
                           Vec3<i64>{strides_[0], strides_[1], strides_[2]} / all_axes<i64>(sizeof(From))},
             View<To>{reinterpret_cast<To*>(storage.data()), size});
    });
    return storage.data();
  }

  OnGpu place_;
  std::unique_ptr<Executor> own_;
};

}  // namespace

std::unique_ptr<ScanReader> open_array(const Array& array) {
  if (array.gpu) return std::make_unique<GpuArrayReader>(array);
  return std::make_unique<HostArrayReader>(array);
}

}  // namespace gpuseg::api
