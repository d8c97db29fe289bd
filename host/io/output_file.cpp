#include "host/io/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "host/core/error.h"

namespace gpuseg {

namespace fs = std::filesystem;

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  std::error_code error;
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path(), error);
  if (error)
    throw OutputError(
        fmt::format("cannot make the folder {}: {}", path_.parent_path().string(), error.message()));
  std::random_device random;
  struct stat status {};
  do {  // Retry if another process removed the new file as abandoned before it was locked.
    temporary_ = path_.parent_path() / fmt::format(".gpuseg-{:08x}{:08x}.part", random(), random());
    file_.reset(std::fopen(temporary_.c_str(), "w+bxe"));
    if (!file_) fail();
    flock(descriptor(), LOCK_EX);
  } while (fstat(descriptor(), &status) == 0 && status.st_nlink == 0);
}

bool OutputFile::remove_if_abandoned(const fs::path& file, const std::function<void()>& before) {
  if (!file.filename().string().starts_with(".gpuseg-") || file.extension() != ".part") return false;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "r+e"), std::fclose);
  if (!stream || flock(fileno(stream.get()), LOCK_EX | LOCK_NB) != 0) return false;
  before();
  return std::remove(file.c_str()) == 0;
}

OutputFile::~OutputFile() { std::remove(temporary_.c_str()); }

void OutputFile::fail() const {
  throw OutputError(
      fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
}

void OutputFile::write(const void* data, std::size_t bytes) {
  if (std::fwrite(data, 1, bytes, file_.get()) != bytes) fail();
}

void OutputFile::flush() {
  // Network file systems report errors when a descriptor is closed. Closing a copy keeps the lock.
  if (std::fflush(file_.get()) != 0 || close(fcntl(descriptor(), F_DUPFD_CLOEXEC, 0)) != 0) fail();
}

void OutputFile::sync() {
  flush();
  if (fdatasync(descriptor()) != 0 && errno != EINVAL) fail();
}

void OutputFile::commit_as(const fs::path& path) {
  flush();
  path_ = path;
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
}

void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

std::string read_whole_file(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(path, error);
  std::string text(error ? 0 : bytes, ' ');
  if (!error) text.resize(std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text)).gcount());
  return text;
}

void write_text_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text.data(), text.size());
  file.commit();
}

void write_synced_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text.data(), text.size());
  file.sync();
  file.commit();
}

void refuse_to_replace(const fs::path& path, bool force) {
  std::error_code unreadable;  // An unreadable path is reported when the file is written.
  if (!force && fs::exists(path, unreadable))
    throw OutputError(fmt::format("{} exists already; give `force` to replace it", path.string()));
}

}  // namespace gpuseg
