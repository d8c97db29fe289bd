// The commands `tooth` and `brain` share these options of a study, and this account of its scans.
#pragma once

#include "cli/options.h"

namespace gpuseg::cli {

class StudyCommand {
 public:
  void declare(CLI::App& command, std::optional<Spacing>& spacing_mm);
  void declare_participants(CLI::App& command);
  /// Prints each scan's volumes as `label` finishes it. If any scan failed, it ends the program with
  /// kFailure.
  void run(const std::function<std::vector<Outcome>(const Share&, const Session&)>& label);

 private:
  void show(const Outcome& outcome);
  void show(const Progress& progress) const;

  Share share_;
  std::string series_;
  Session session_;
  std::string list_;
  bool quiet_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t labelled_ = 0, done_before_ = 0;
  std::vector<std::string> failures_, to_check_;
};

}  // namespace gpuseg::cli
