// An exclusive advisory lock (flock) on a file, for processes that share a folder.
#pragma once

#include <sys/file.h>

#include <cstdio>
#include <filesystem>
#include <memory>

namespace gpuseg {

/// Blocks until it has the lock, and holds it until it is destroyed or the process dies. If the file cannot
/// be opened it takes no lock, and the caller's next write to that folder reports the error.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path) : file_(std::fopen(path.c_str(), "ae"), std::fclose) {
    if (file_) flock(fileno(file_.get()), LOCK_EX);
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace gpuseg
