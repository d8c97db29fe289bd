// The commands `tooth`, `brain` and `change` share these options of a study, and this account of its scans.
#pragma once

#include "cli/options.h"

namespace gpuseg::cli {

class StudyCommand {
 public:
  using Label = std::function<std::vector<Outcome>(const Share&, const Session&)>;

  void declare(CLI::App& command, std::optional<Spacing>& spacing_mm);
  /// Declares all but the scans, for a command that names them in its own way.
  void declare_options(CLI::App& command, std::optional<Spacing>& spacing_mm);
  /// Lets the command be called as a BIDS App, with `BIDS OUT participant` in place of `BIDS -o OUT`.
  void declare_bids_app(CLI::App& command);
  /// Gathers the scans, and calls `report`.
  void run(const Label& label);
  /// Prints each scan's volumes as `label` finishes it. If anything failed, it ends the program with
  /// kFailure.
  void report(const Label& label);

  void choose_series(std::vector<std::filesystem::path>& scans) const;
  void fail(const std::string& subject, const std::string& cause);
  void ask_for_check(const std::string& subject) { to_check_.push_back(subject); }
  [[nodiscard]] bool is_quiet() const { return quiet_; }

 private:
  void take_bids_app_words();
  void show(const Outcome& outcome);
  void show(const Progress& progress) const;

  Share share_;
  const CLI::Option* output_ = nullptr;  // This is set if the folder may be named without the option.
  std::string series_;
  Session session_;
  std::string list_;
  bool quiet_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t labelled_ = 0, done_before_ = 0, scans_ended_ = 0;
  std::vector<std::string> failures_, to_check_;
};

}  // namespace gpuseg::cli
