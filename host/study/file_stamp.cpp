#include "host/study/file_stamp.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "host/io/digest.h"
#include "host/io/scan_reader.h"
#include "host/io/series_choice.h"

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

/// Replaces each link in an absolute path by its target. `weakly_canonical` stops at a dangling link.
fs::path without_links(const fs::path& path, int& links_left) {
  fs::path plain;
  for (const fs::path& part : path) {
    plain /= part;
    std::error_code error;
    const fs::path target = fs::read_symlink(plain, error);
    if (!error && --links_left > 0) plain = without_links(plain.parent_path() / target, links_left);
  }
  return plain;
}

/// Returns whether `now` has the size and time of a stamp of format 1, which covered every file in a scan's
/// folder, including files that are not slices.
bool agrees_with_format_1(const FileStamp& old, const FileStamp& now, bool in_time) {
  const auto agrees = [&](const FileStamp& other) {
    return old.bytes == other.bytes && (!in_time || old.modified_us == other.modified_us);
  };
  std::error_code error;
  return agrees(now) ||
         (fs::is_directory(now.path, error) && agrees(stamp_of(now.path, visible_files(now.path))));
}

}  // namespace

bool is_out_of_reach(const std::vector<fs::path>& files) {
  // A folder in which no scan is found stands for itself. It is empty if a disk was mounted there.
  return std::ranges::any_of(files, [](const fs::path& file) {
    std::error_code error;
    return access(SeriesChoice(file).path.c_str(), R_OK) != 0 ||
           (fs::is_directory(file, error) && fs::is_empty(file, error));
  });
}

fs::path resolved_path(const fs::path& path) {
  std::error_code error;  // A path that cannot be resolved is reported later, when it is opened.
  fs::path whole = fs::absolute(path, error);
  if (!whole.has_filename()) whole = whole.parent_path();
  const bool is_link = fs::is_symlink(whole, error);
  int links_left = 40;  // The limit is Linux's, and ends a loop of links.
  const fs::path resolved =
      fs::weakly_canonical(without_links(is_link ? whole.parent_path() : whole, links_left), error);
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
    if (path == now.path) return agrees_with_format_1(*this, now, true);
    if (!agrees_with_format_1(*this, now, false)) return false;
    FileStamp original = of(path);
    if (original.bytes > 0 && agrees_with_format_1(*this, original, true)) original = original.with_content();
    if (!original.content.empty()) return original.matches(now);
    return agrees_with_format_1(*this, now, true) ||
           fs::path(path).filename() == fs::path(now.path).filename();
  }
  if (is_untouched(now)) now.content = content;
  if (bytes == now.bytes) now = now.with_content();
  return bytes == now.bytes && content == now.content;
}

}  // namespace gpuseg
