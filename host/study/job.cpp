#include "host/study/job.h"

#include <chrono>

namespace gpuseg {

namespace fs = std::filesystem;

Findings perform(const Job& job, const Task& task, const std::string& device) {
  Findings findings = job.run(task);
  const ScanHeader& scan = task.scan.header();
  findings.warnings.insert(findings.warnings.begin(), scan.notes.begin(), scan.notes.end());
  if (!scan.geometry.spacing_mm())
    findings.warnings.emplace_back(
        "the scan states no voxel size, so nothing is measured in mm; give it with --spacing");
  findings.record.update(
      Json{{"warnings", findings.warnings}, {"version", GPUSEG_VERSION}, {"device", device}});
  for (const auto& [stage, seconds] : task.times.seconds())
    findings.record["seconds"][stage] = std::round(seconds * 1e5) / 1e5;
  return findings;
}

fs::path settled_path(const fs::path& path) {
  std::error_code error;  // a path that cannot be followed is reported when it is opened
  fs::path whole = fs::absolute(path, error);
  if (!whole.has_filename()) whole = whole.parent_path();
  const bool is_link = fs::is_symlink(whole, error);
  const fs::path settled = fs::weakly_canonical(is_link ? whole.parent_path() : whole, error);
  return error                    ? whole
         : is_link                ? settled / whole.filename()
         : settled.has_filename() ? settled
                                  : settled.parent_path();
}

Json input_json(const fs::path& path) {
  std::error_code error;  // a file that cannot be read is reported when it is opened
  u64 bytes = 0;
  i64 newest = 0;
  for (const fs::path& file : files_of_scan(path)) {
    if (!fs::is_regular_file(file, error)) continue;
    bytes += fs::file_size(file, error);
    const auto time = std::chrono::file_clock::to_sys(fs::last_write_time(file, error));
    newest = max<i64>(newest,
                      std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count());
  }
  return {{"path", settled_path(path).string()}, {"bytes", bytes}, {"modified_us", newest}};
}

}  // namespace gpuseg
