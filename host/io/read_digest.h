// Works out the digest of a scan's files from the bytes that its reader takes, so that no byte is read twice.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "host/io/digest.h"
#include "kernels/core/portable.h"

namespace gpuseg {

/// While a ReadDigest lives, whoever opens one of its files asks for a `tap`, and passes it what it reads.
/// The hash needs the bytes in order, so those that threads read ahead of their turn wait in a bounded
/// buffer.
class ReadDigest {
 public:
  /// A tap takes bytes that were read from a position in one file. Any thread may call it.
  using Tap = std::function<void(u64 position, const void* data, std::size_t bytes)>;

  /// Starts to watch the files, in the order in which `digest_of_files` would take them.
  static std::shared_ptr<ReadDigest> watch(std::vector<std::filesystem::path> files);
  /// Returns the tap of a file, which does nothing unless the file is being watched.
  static Tap tap(const std::filesystem::path& file);

  explicit ReadDigest(std::vector<std::filesystem::path> files);
  ~ReadDigest();

  /// Reads whatever the taps have not delivered, and returns what `digest_of_files` would. No thread may be
  /// reading the files.
  std::string finish();

 private:
  /// `position` counts through all the files.
  void take(u64 position, std::string_view bytes);
  [[nodiscard]] bool is_next(u64 position, std::string_view bytes) const;
  /// Hashes all from the cursor to the end of these bytes. Any gap before them is read from the files.
  void hash_through(u64 position, std::string_view bytes);

  std::vector<std::filesystem::path> files_;
  std::vector<u64> starts_;  // Each file starts at this position, and the last entry is the end of them all.
  Hash hash_;
  bool is_whole_ = true;  // Every gap could be read.

  std::mutex mutex_;
  std::condition_variable advanced_;
  u64 cursor_ = 0;  // All the bytes before this position are hashed.
  std::multimap<u64, std::string> early_;
  std::size_t early_bytes_ = 0;
  bool is_hashing_ = false;
  bool is_deaf_ = false;  // The taps are ignored, and `finish` reads the rest.
};

}  // namespace gpuseg
