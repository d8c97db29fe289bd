#include "host/device/read_ahead.h"

#include <utility>

#include "host/device/cpu_executor.h"
#include "host/device/device_scan.h"

namespace gpuseg {
namespace {

class ReadAhead final : public ScanReader {
 public:
  explicit ReadAhead(std::unique_ptr<ScanReader> reader)
      : reader_(std::move(reader)), slices_(reader_->header().geometry.size.z) {
    header_ = reader_->header();
  }

  /// Reads the next `count` slices into memory.
  void advance(Executor& threads, int count) {
    for_slices(threads, *this, count, [&](int begin, int end) {
      for (int z = end_ + begin; z < end_ + end; ++z) {
        auto slice = std::make_unique_for_overwrite<u8[]>(header_.slice_bytes());
        reader_->read(z, 1, slice.get());
        slices_[z] = std::move(slice);
      }
    });
    end_ += count;
  }
  [[nodiscard]] int end() const { return end_; }

  [[nodiscard]] bool is_concurrent() const override { return reader_->is_concurrent(); }
  void read(int first, int count, void* out) override {
    u8* to = static_cast<u8*>(out);
    for (; count > 0 && slices_[first]; ++first, --count, to += header_.slice_bytes())
      memcpy(to, std::exchange(slices_[first], nullptr).get(), header_.slice_bytes());
    if (count > 0) reader_->read(first, count, to);
  }

 private:
  std::unique_ptr<ScanReader> reader_;
  std::vector<std::unique_ptr<u8[]>> slices_;
  int end_ = 0;
};

}  // namespace

std::unique_ptr<ScanReader> open_ahead(const std::function<std::unique_ptr<ScanReader>()>& open, int threads,
                                       const std::function<bool()>& is_ready) try {
  constexpr std::size_t kStepBytes = 8 << 20;
  auto ahead = std::make_unique<ReadAhead>(open());
  const std::size_t slice = ahead->header().slice_bytes();
  const auto most = static_cast<int>(
      min<std::size_t>(DeviceScan::resident_limit() / slice, ahead->header().geometry.size.z));
  const auto step =
      static_cast<int>(max<std::size_t>(kStepBytes / slice, ahead->is_concurrent() ? threads : 1));
  CpuExecutor executor(threads);
  while (ahead->end() < most && !is_ready()) ahead->advance(executor, min(step, most - ahead->end()));
  return ahead;
} catch (const std::exception&) {
  return nullptr;
}

}  // namespace gpuseg
