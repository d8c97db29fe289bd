#include "host/io/read_digest.h"

#include <unordered_map>

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// The watched files of all the scans in flight. Formats open their files by path, deep inside their readers.
struct Watched {
  struct File {
    std::weak_ptr<ReadDigest> digest;
    std::size_t index;
  };
  std::mutex mutex;
  std::unordered_map<std::string, File> files;
};

Watched& watched() {
  static Watched all;
  return all;
}

}  // namespace

ReadDigest::ReadDigest(std::vector<fs::path> files) : files_(std::move(files)), starts_{0} {
  for (const fs::path& file : files_) {
    std::error_code error;  // A missing file is reported by its reader.
    const u64 bytes = fs::file_size(file, error);
    starts_.push_back(starts_.back() + (error ? 0 : bytes));
  }
}

ReadDigest::~ReadDigest() {
  const std::lock_guard lock(watched().mutex);
  for (const fs::path& file : files_) {
    const auto found = watched().files.find(file);
    if (found != watched().files.end() && found->second.digest.expired()) watched().files.erase(found);
  }
}

std::shared_ptr<ReadDigest> ReadDigest::watch(std::vector<fs::path> files) {
  auto digest = std::make_shared<ReadDigest>(std::move(files));
  const std::lock_guard lock(watched().mutex);
  for (std::size_t i = 0; i < digest->files_.size(); ++i)
    watched().files.try_emplace(digest->files_[i], digest, i);
  return digest;
}

ReadDigest::Tap ReadDigest::tap(const fs::path& file) {
  const std::lock_guard lock(watched().mutex);
  const auto found = watched().files.find(file);
  return [own = found != watched().files.end() ? found->second : Watched::File()](
             u64 position, const void* data, std::size_t bytes) {
    const std::shared_ptr<ReadDigest> digest = own.digest.lock();
    if (digest && bytes > 0 &&
        digest->starts_[own.index] + position + bytes <= digest->starts_[own.index + 1])
      digest->take(digest->starts_[own.index] + position, {static_cast<const char*>(data), bytes});
  };
}

void ReadDigest::hash_through(u64 position, std::string_view bytes) {
  u64 done = cursor_;
  for (auto i = std::ranges::upper_bound(starts_, done) - starts_.begin() - 1; done < position; ++i) {
    const u64 stop = min(position, starts_[i + 1]);
    is_whole_ &= hash_.add_file(files_[i], done - starts_[i], stop - done);
    done = stop;
  }
  if (position + bytes.size() > done) hash_.add(bytes.substr(done - position));
}

bool ReadDigest::is_next(u64 position, std::string_view bytes) const {
  // A gap that is much smaller than the bytes after it is a header that the reader skips, and not another
  // slice.
  constexpr std::size_t kMinRatio = 4;
  return position <= cursor_ + bytes.size() / kMinRatio;
}

void ReadDigest::take(u64 position, std::string_view bytes) {
  constexpr std::size_t kMaxEarlyBytes = 32 << 20;
  // A reader that takes its files in another order would fill the buffer for good, so a thread waits only
  // this long for room.
  constexpr std::chrono::milliseconds kPatience(50);
  std::unique_lock lock(mutex_);
  const auto is_due = [&] { return !is_hashing_ && is_next(position, bytes); };
  is_deaf_ |= !advanced_.wait_for(lock, kPatience,
                                  [&] { return is_deaf_ || is_due() || early_bytes_ < kMaxEarlyBytes; });
  if (is_deaf_ || position + bytes.size() <= cursor_) return;
  std::string copy;
  if (!is_due()) {
    lock.unlock();
    copy = bytes;
    lock.lock();
  }
  if (!is_due()) {
    early_bytes_ += copy.size();
    early_.emplace(position, std::move(copy));
    return;
  }
  // One thread at a time hashes, without the lock, and goes on with whatever the others have left.
  for (is_hashing_ = true; is_hashing_;) {
    lock.unlock();
    hash_through(position, bytes);
    lock.lock();
    cursor_ = max(cursor_, position + bytes.size());
    is_hashing_ = !early_.empty() && is_next(early_.begin()->first, early_.begin()->second);
    if (is_hashing_) {
      auto next = early_.extract(early_.begin());
      position = next.key();
      bytes = copy = std::move(next.mapped());
      early_bytes_ -= copy.size();
    }
    advanced_.notify_all();
  }
}

std::string ReadDigest::finish() {
  std::unique_lock lock(mutex_);
  is_deaf_ = true;
  advanced_.wait(lock, [&] { return !is_hashing_; });
  early_.emplace(starts_.back(), "");
  for (const auto& [position, bytes] : std::exchange(early_, {})) {
    hash_through(position, bytes);
    cursor_ = max(cursor_, position + bytes.size());
  }
  return is_whole_ ? hash_.digest() : "";
}

}  // namespace gpuseg
