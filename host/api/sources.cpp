#include "host/api/sources.h"

#include <utility>

#include "host/api/session.h"
#include "host/study/file_stamp.h"

namespace gpuseg::api {
namespace {

/// Throws Cancelled at the next read once the session is stopped.
class StoppableReader final : public ScanReader {
 public:
  StoppableReader(std::unique_ptr<ScanReader> reader, std::stop_token stop)
      : reader_(std::move(reader)), stop_(std::move(stop)) {
    header_ = reader_->header();
  }

  const void* in_memory_of(Executor& executor, Volume<u8>& storage) override {
    return reader_->in_memory_of(executor, storage);
  }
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

std::optional<int> gpu_of(const Scan& scan) {
  const auto* array = std::get_if<Array>(&scan);
  return array != nullptr && array->gpu ? std::optional(array->gpu->device) : std::nullopt;
}

u64 rough_bytes(const Scan& scan) {
  if (const auto* array = std::get_if<Array>(&scan))
    return u64{2} * array->size[0] * array->size[1] * array->size[2];
  const auto* raw = std::get_if<RawFile>(&scan);
  return FileStamp::of(raw != nullptr ? raw->path : std::get<std::filesystem::path>(scan)).bytes;
}

ScanSource source_of(const Scan& scan, const std::string& role, const Session& session) {
  const auto* raw = std::get_if<RawFile>(&scan);
  const auto* path = raw != nullptr ? &raw->path : std::get_if<std::filesystem::path>(&scan);
  const auto stoppable = [stop = session.stop](std::unique_ptr<ScanReader> reader) {
    return std::make_unique<StoppableReader>(std::move(reader), stop);
  };
  if (path == nullptr)
    return {role, [=, array = std::get<Array>(scan)] { return stoppable(open_array(array)); }};
  return {*path, [=, file = *path, layout = raw != nullptr ? std::optional(raw->layout) : std::nullopt] {
            return stoppable(open_scan(file, layout));
          }};
}

}  // namespace gpuseg::api
