#include "host/device/loaded_scan.h"

#include "host/device/device_scan.h"
#include "host/device/gpu.h"
#include "host/io/wrapped_values.h"
#include "kernels/core/cuda_error.h"

namespace gpuseg {
namespace {

/// Returns pinned memory, or null. A larger scan is seldom followed by one that could reuse its buffer, and
/// pinning takes longer than copying it in pieces.
std::shared_ptr<void> try_to_pin(int gpu, std::size_t bytes) try {
  constexpr std::size_t kMaxBytes = 512 << 20;
  return bytes <= kMaxBytes ? allocate_pinned(gpu, bytes) : nullptr;
} catch (const CudaError&) {
  return nullptr;
}

class LoadedScan final : public ScanReader {
 public:
  LoadedScan(ScanReader& scan, int gpu, Executor& threads) {
    const Int3 size = scan.header().geometry.size;
    const std::size_t slice = scan.header().slice_bytes();
    bytes_ = size * Int3{static_cast<int>(bytes_of(scan.header().encoding.type)), 1, 1};
    pinned_ = try_to_pin(gpu, voxel_count(bytes_));
    if (!pinned_) unpinned_ = Volume<u8>(threads, bytes_);
    with_unwrapped_values(scan, [&](ScanReader& values) {
      for_slices(threads, values, size.z,
                 [&](int first, int last) { values.read(first, last - first, voxels() + first * slice); });
      header_ = values.header();
    });
  }

  void read(int first, int count, void* out) override {
    memcpy(out, voxels() + first * header_.slice_bytes(), count * header_.slice_bytes());
  }
  const void* in_memory_of(Executor& executor, Volume<u8>& storage) override {
    if (executor.stream() == nullptr) return voxels();
    if (!pinned_) return nullptr;
    storage = Volume<u8>(executor, bytes_);
    queue_upload(*executor.stream(), storage.data(), voxels(), storage.bytes());
    return storage.data();
  }

 private:
  u8* voxels() { return pinned_ ? static_cast<u8*>(pinned_.get()) : unpinned_.data(); }

  Int3 bytes_;
  std::shared_ptr<void> pinned_;
  Volume<u8> unpinned_;
};

}  // namespace

std::unique_ptr<ScanReader> load_for_gpu(ScanReader& scan, int gpu, Executor& threads) {
  if (scan.header().slice_bytes() * scan.header().geometry.size.z > DeviceScan::resident_limit())
    return nullptr;
  return std::make_unique<LoadedScan>(scan, gpu, threads);
}

}  // namespace gpuseg
