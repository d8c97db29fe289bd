#include "host/device/device_scan.h"

#include <exception>

namespace gpuseg {
namespace {

/// Reads in parallel if the reader allows it. If several slices fail, the error of the lowest is rethrown.
void read_slices(Executor& executor, ScanReader& reader, int first, int count, u8* out) {
  if (!reader.is_concurrent()) return reader.read(first, count, out);
  std::vector<std::exception_ptr> failures(count);
  executor.parallel_for(count, [&](i64 begin, i64 end) {
    try {
      reader.read(first + static_cast<int>(begin), static_cast<int>(end - begin),
                  out + begin * reader.header().slice_bytes());
    } catch (...) {
      failures[begin] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace

DeviceScan::DeviceScan(Executor& executor, ScanReader& reader, std::size_t resident_bytes)
    : executor_(executor), reader_(reader) {
  const ScanReader::Memory memory = executor.stream() == nullptr ? reader.memory() : ScanReader::Memory();
  borrowed_ = static_cast<const u8*>(memory.as_read);
  if (!memory.holds_scan && header().slice_bytes() * size().z <= resident_bytes) load(0, size().z);
}

StoredView DeviceScan::slices(int begin, int end) {
  if (borrowed_ == nullptr && (begin < begin_ || end > end_)) load(begin, end);
  return {(borrowed_ != nullptr ? borrowed_ : window_.data()) + (begin - begin_) * header().slice_bytes(),
          {size().x, size().y, end - begin},
          header().encoding};
}

void DeviceScan::load(int begin, int end) {
  // One chunk is uploaded to a GPU while the next is read. A chunk holds enough large slices for several
  // threads.
  constexpr std::size_t kChunkBytes = 32 << 20;
  const std::size_t slice = header().slice_bytes();
  Volume<u8> next(executor_,
                  {size().x * static_cast<int>(bytes_of(header().encoding.type)), size().y, end - begin});
  int z = begin;
  if (begin >= begin_ && begin < end_) {
    executor_.copy(next.data(), window_.data() + (begin - begin_) * slice, (end_ - begin) * slice);
    z = end_;
  }
  for (const int chunk = static_cast<int>(max<std::size_t>(kChunkBytes / slice, 1)); z < end; z += chunk) {
    const int count = min(chunk, end - z);
    executor_.write(next.data() + (z - begin) * slice, count * slice,
                    [&](void* to) { read_slices(executor_, reader_, z, count, static_cast<u8*>(to)); });
  }
  window_ = std::move(next);
  begin_ = begin;
  end_ = end;
}

}  // namespace gpuseg
