// Processes that share a folder take turns through an exclusive advisory lock (flock) on a file.
#pragma once

#include <sys/file.h>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace gpuseg {

/// The constructor waits for the lock, which is held until destruction or the process's death. If the file
/// cannot be opened, no lock is taken, and the caller's next write to that folder reports the error.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path) : file_(std::fopen(path.c_str(), "ae"), std::fclose) {
    if (file_) flock(fileno(file_.get()), LOCK_EX);
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace gpuseg
