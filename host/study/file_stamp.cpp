#include "host/study/file_stamp.h"

#include <chrono>

#include "host/io/scan_reader.h"

namespace gpuseg {

namespace fs = std::filesystem;

fs::path resolved_path(const fs::path& path) {
  std::error_code error;  // a path that cannot be followed is reported when it is opened
  fs::path whole = fs::absolute(path, error);
  if (!whole.has_filename()) whole = whole.parent_path();
  const bool is_link = fs::is_symlink(whole, error);
  const fs::path resolved = fs::weakly_canonical(is_link ? whole.parent_path() : whole, error);
  if (error) return whole;
  if (is_link) return resolved / whole.filename();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

FileStamp FileStamp::of(const fs::path& scan) {
  std::error_code error;
  FileStamp stamp{resolved_path(scan)};
  for (const fs::path& file : files_of_scan(scan)) {
    if (!fs::is_regular_file(file, error)) continue;
    stamp.bytes += fs::file_size(file, error);
    const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(file, error)).time_since_epoch();
    stamp.modified_us =
        max<i64>(stamp.modified_us, std::chrono::duration_cast<std::chrono::microseconds>(time).count());
  }
  return stamp;
}

}  // namespace gpuseg
