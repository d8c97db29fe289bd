#include "host/device/cuda/gpu_memory.h"

#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"

namespace gpuseg {
namespace {

using cuda::check;

constexpr std::size_t kKeptDeviceBytes = std::size_t{1} << 30;
// Up to this much spare pinned memory is kept for reuse. In a study, most buffers are taken again at once.
constexpr std::size_t kKeptPinnedBytes = std::size_t{1} << 30;
constexpr std::size_t kMinPinnedBytes = std::size_t{1} << 20;

}  // namespace

GpuMemory& GpuMemory::of(int gpu) {
  static std::mutex mutex;
  static auto* const by_gpu = new std::map<int, GpuMemory*>;
  const std::lock_guard lock(mutex);
  GpuMemory*& memory = (*by_gpu)[gpu];
  if (memory == nullptr) memory = new GpuMemory(gpu);
  return *memory;
}

GpuMemory::GpuMemory(int gpu) {
  const cuda::CurrentDevice current(gpu);
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, gpu};
  check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  // By default a pool gives its memory back to the driver at every synchronisation.
  std::uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all),
        "setting up the memory pool");
}

std::size_t GpuMemory::available_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  check(cudaMemGetInfo(&free, &total), "querying the free memory");
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &reserved),
        "querying the memory pool");
  return free + reserved;
}

void GpuMemory::trim() noexcept { cudaMemPoolTrimTo(pool_, kKeptDeviceBytes); }

void GpuMemory::grow(Pinned& buffer, std::size_t bytes) {
  if (buffer.data == nullptr || buffer.bytes < bytes) give_back(std::exchange(buffer, take_pinned(bytes)));
}

GpuMemory::Pinned GpuMemory::take_pinned(std::size_t bytes) {
  Pinned buffer{nullptr, std::bit_ceil(std::max(bytes, kMinPinnedBytes))};
  if (const std::lock_guard lock(mutex_); auto spare = spare_pinned_.extract(buffer.bytes)) {
    spare_pinned_bytes_ -= buffer.bytes;
    return {spare.mapped(), buffer.bytes};
  }
  check(cudaHostAlloc(&buffer.data, buffer.bytes, cudaHostAllocPortable), "pinning host memory");
  return buffer;
}

void GpuMemory::give_back(Pinned buffer) noexcept {
  if (buffer.data == nullptr) return;
  if (const std::lock_guard lock(mutex_); spare_pinned_bytes_ + buffer.bytes <= kKeptPinnedBytes) {
    spare_pinned_.emplace(buffer.bytes, buffer.data);
    spare_pinned_bytes_ += buffer.bytes;
    return;
  }
  cudaFreeHost(buffer.data);
}

}  // namespace gpuseg
