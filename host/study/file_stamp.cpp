#include "host/study/file_stamp.h"

#include <sys/stat.h>

#include "host/io/digest.h"
#include "host/io/scan_reader.h"

namespace gpuseg {

namespace fs = std::filesystem;

namespace {

FileStamp stamp_of(const std::string& path, const std::vector<fs::path>& files) {
  const auto microseconds = [](timespec time) { return i64{time.tv_sec} * 1'000'000 + time.tv_nsec / 1000; };
  FileStamp stamp{path};
  for (const fs::path& file : files) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    stamp.bytes += status.st_size;
    stamp.modified_us = max(stamp.modified_us, microseconds(status.st_mtim));
    stamp.changed_us = max(stamp.changed_us, microseconds(status.st_ctim));
  }
  return stamp;
}

}  // namespace

fs::path resolved_path(const fs::path& path) {
  std::error_code error;  // A path that cannot be resolved is reported later, when it is opened.
  fs::path whole = fs::absolute(path, error);
  if (!whole.has_filename()) whole = whole.parent_path();
  const bool is_link = fs::is_symlink(whole, error);
  const fs::path resolved = fs::weakly_canonical(is_link ? whole.parent_path() : whole, error);
  if (error) return whole;
  if (is_link) return resolved / whole.filename();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

FileStamp FileStamp::of(const fs::path& scan) { return of(scan, find_scan(scan).files); }

FileStamp FileStamp::of(const fs::path& scan, const std::vector<fs::path>& files) {
  return stamp_of(resolved_path(scan), files);
}

FileStamp FileStamp::with_content() const {
  return content.empty() ? with_content(find_scan(path).files) : *this;
}

FileStamp FileStamp::with_content(const std::vector<fs::path>& files) const {
  FileStamp stamp = *this;
  if (content.empty()) stamp.content = digest_of_files(files);
  return stamp;
}

bool FileStamp::matches(FileStamp& now) const {
  if (content.empty()) {
    const auto agrees = [&](const FileStamp& other) {
      return bytes == other.bytes && modified_us == other.modified_us;
    };
    // Format 1 stamped every file in a scan's folder, including files that are not slices.
    std::error_code error;
    return agrees(now) ||
           (fs::is_directory(now.path, error) && agrees(stamp_of(now.path, visible_files(now.path))));
  }
  if (is_untouched(now)) now.content = content;
  if (bytes == now.bytes) now = now.with_content();
  return bytes == now.bytes && content == now.content;
}

}  // namespace gpuseg
