#include "cli/study.h"

namespace gpuseg::cli {
namespace {

void print_volumes(const Outcome& outcome) {
  std::string line = std::filesystem::path(outcome.name).filename().string() + ':';
  for (const TissueVolume& tissue : outcome.tissues) {
    if (tissue.voxels == 0) continue;
    line += tissue.volume_mm3 ? fmt::format("  {} {:.{}f} mm³", tissue.name, *tissue.volume_mm3,
                                            tissue.volume_mm3 > 1 ? 1 : 4)
                              : fmt::format("  {} {} voxels", tissue.name, tissue.voxels);
  }
  if (outcome.teeth > 1) line += fmt::format("  in {} teeth", outcome.teeth);
  if (outcome.corrected) line += "  corrected";
  if (outcome.needs_check) line += "  CHECK";
  print_result("{}{}\n", line, outcome.status == Outcome::Status::kDoneBefore ? "  (done before)" : "");
}

}  // namespace

void StudyCommand::declare(CLI::App& command, std::optional<Spacing>& spacing_mm) {
  command.add_option("SCAN", share_.scans, kScanHelp)->type_name("PATH");
  command.add_option("--list", list_, "A text file with more scans, one path a line")->type_name("FILE");
  declare_options(command, spacing_mm);
}

void StudyCommand::declare_options(CLI::App& command, std::optional<Spacing>& spacing_mm) {
  const auto store_shard = [this](const std::string& word) {
    std::istringstream parts(word);
    if (char slash = 0; !(parts >> share_.shard >> slash >> share_.shards) || !parts.eof() || slash != '/')
      throw CLI::ValidationError("--shard", "expected I/N, with I from 1 to N");
  };
  command
      .add_option_function<std::string>("--shard", store_shard,
                                        "Do the I-th of N shares of the scans, from 1, for a job array")
      ->type_name("I/N");
  command.add_flag("--quiet", quiet_, "Show only failures");
  command.add_option("-o,--output", share_.folder, "The folder for the results")
      ->type_name("DIR")
      ->required();
  add_spacing(command, spacing_mm);
  command
      .add_option(
          "--format", share_.formats,
          "Also write the labels as nrrd, for 3D Slicer, tiff, for Fiji, or fmriprep, for BIDS brains")
      ->option_text("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--force", share_.force, "Replace results that exist; edited labels are kept aside");
  command.add_flag("--update", share_.update,
                   "Label again only the scans whose input, settings, model or method has changed");
  add_session(command, session_);
  add_series(command, series_);
  add_raw_layout(command, share_.raw);
}

void StudyCommand::declare_bids_app(CLI::App& command) {
  output_ = command.get_option("--output")->required(false);
  command
      .add_option("--participant-label,--participant_label", share_.participants,
                  "Only these subjects of a BIDS dataset")
      ->option_text("ID...")
      ->delimiter(',');
}

void StudyCommand::take_bids_app_words() {
  std::vector<std::filesystem::path>& words = share_.scans;
  if (words.size() == 3 && words[2] == "group")
    throw CLI::ValidationError("group", "the level participant writes the study's tables already");
  if (words.size() != 3 || words[2] != "participant") throw CLI::RequiredError("--output");
  share_.folder = words[1];
  words.resize(1);
}

void StudyCommand::run(const Label& label) {
  if (output_ != nullptr && output_->empty()) take_bids_app_words();
  if (share_.scans.empty() && list_.empty()) throw CLI::RequiredError("SCAN or --list");
  if (!list_.empty()) std::ranges::move(read_scan_list(list_), std::back_inserter(share_.scans));
  choose_series(share_.scans);
  report(label);
}

void StudyCommand::choose_series(std::vector<std::filesystem::path>& scans) const {
  for (std::filesystem::path& scan : scans) scan = with_series(scan, series_);
}

void StudyCommand::fail(const std::string& subject, const std::string& cause) {
  print_message("gpuseg: " + failures_.emplace_back(subject + ": " + cause));
}

void StudyCommand::report(const Label& label) {
  share_.all_gpus = true;
  share_.finished = [this](const Outcome& outcome) { show(outcome); };
  if (quiet_) {
    session_.notice = nullptr;
  } else {
    session_.progress = [this](const Progress& progress) { show(progress); };
  }
  // The failures are listed again, since they may have scrolled away.
  if (label(share_, session_).size() > 1 && (!quiet_ || !failures_.empty())) {
    if (!to_check_.empty())
      print_message(fmt::format("{} to check: {}", to_check_.size(), fmt::join(to_check_, ", ")));
    print_message(fmt::format("{} labelled, {} done before, {} failed{}", labelled_, done_before_,
                              failures_.size(), failures_.empty() ? "" : ":"));
    for (const std::string& failure : failures_) print_message("  " + failure);
  }
  if (!failures_.empty()) throw CLI::RuntimeError(kFailure);
}

void StudyCommand::show(const Outcome& outcome) {
  ++scans_ended_;
  if (outcome.status == Outcome::Status::kFailed) return fail(outcome.input.string(), outcome.cause);
  ++(outcome.status == Outcome::Status::kLabelled ? labelled_ : done_before_);
  if (outcome.needs_check) ask_for_check(outcome.name);
  if (quiet_) return;
  print_volumes(outcome);
  print_warnings(outcome.warnings, outcome.input);
}

void StudyCommand::show(const Progress& progress) const {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  // Scans that were done before do not count towards the rate.
  const double rate = (progress.done - static_cast<double>(done_before_)) / seconds;
  if (!(rate > 0)) return;
  const auto left = static_cast<int>(std::clamp((progress.total - progress.done) / rate, 0.0, 1e9));
  show_progress(fmt::format("{} of {} scans, {:.1f} a minute, {}:{:02} left", scans_ended_, progress.total,
                            60 * rate, left / 60, left % 60),
                std::min(progress.done / progress.total, 1.0));
}

}  // namespace gpuseg::cli
