#include "cli/batch_report.h"

namespace gpuseg::cli {
namespace {

void print_volumes(const Outcome& outcome) {
  std::string line = std::filesystem::path(outcome.name).filename().string() + ':';
  for (const auto& [name, tissue] : outcome.sidecar.at("tissues").items()) {
    if (tissue.at("voxels") == 0) continue;
    const Json& volume = tissue.at("volume_mm3");
    line += volume.is_null()
                ? fmt::format("  {} {} voxels", name, tissue.at("voxels").get<i64>())
                : fmt::format("  {} {:.{}f} mm³", name, volume.get<double>(), volume > 1 ? 1 : 4);
  }
  if (outcome.sidecar.contains("teeth") && outcome.sidecar["teeth"].size() > 1)
    line += fmt::format("  in {} teeth", outcome.sidecar["teeth"].size());
  fmt::print("{}{}\n", line, outcome.status == Outcome::Status::kDoneBefore ? "  (done before)" : "");
  std::fflush(stdout);
}

}  // namespace

void BatchReport::progress(double scans) {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const double rate = (scans - static_cast<double>(done_before_)) / seconds;  // skipping takes no time
  if (quiet_ || !(rate > 0)) return;
  const auto left = static_cast<i64>(min(max(static_cast<double>(scans_) - scans, 0.0) / rate, 1e9));
  line_.show(
      fmt::format("{} of {} scans, {:.1f} a minute, {}:{:02} left",
                  labelled_ + done_before_ + failures_.size(), scans_, 60 * rate, left / 60, left % 60),
      min(scans / static_cast<double>(scans_), 1.0));
}

void BatchReport::finished(const Outcome& outcome) {
  line_.clear();
  if (outcome.status == Outcome::Status::kFailed) {
    return fmt::print(stderr, "gpuseg: {}\n",
                      failures_.emplace_back(outcome.scan.string() + ": " + outcome.cause));
  }
  ++(outcome.status == Outcome::Status::kLabelled ? labelled_ : done_before_);
  if (quiet_) return;
  print_volumes(outcome);
  for (const Json& warning : outcome.sidecar.at("warnings"))
    fmt::print(stderr, "Warning: {}: {}\n", outcome.scan.string(), warning.get<std::string>());
}

void BatchReport::device_stopped(const Device& device, const std::string& cause) {
  line_.clear();
  fmt::print(stderr, "gpuseg: {} takes no more scans, and the CPU finishes those that it had: {}\n",
             device.describe(), cause);
}

bool BatchReport::conclude() {
  line_.clear();
  if (scans_ > 1 && (!quiet_ || !failures_.empty())) {
    fmt::print(stderr, "{} labelled, {} done before, {} failed{}\n", labelled_, done_before_,
               failures_.size(), failures_.empty() ? "" : ":");
    for (const std::string& failure : failures_) fmt::print(stderr, "  {}\n", failure);
  }
  return failures_.empty();
}

}  // namespace gpuseg::cli
