// The options of a command that reads labels.
#pragma once

#include "cli/options.h"
#include "host/core/error.h"
#include "host/labels/label_file.h"

namespace gpuseg::cli {

struct LabelOptions {
  std::string path;
  std::string kind;
  SpacingOption spacing;
  DeviceOptions device;
  bool force = false;

  void declare(CLI::App& command) {
    command.add_option("LABELS", path, "Labels from gpuseg, corrected or not, in any format that it reads")
        ->type_name("PATH")
        ->required();
    command
        .add_option("--kind", kind,
                    "tooth or brain (default: as the sidecar beside them says, or by their size)")
        ->option_text("KIND")
        ->check(CLI::IsMember({"tooth", "brain"}));
    spacing.declare(command);
    command.add_flag("--force", force, "Replace files that exist");
    device.declare(command);
  }

  /// Says on standard error what it had to guess.
  [[nodiscard]] LabelFile read() const {
    const std::unique_ptr<ScanReader> reader = open(path);
    LabelFile labels = concerning(path, [&] { return LabelFile(*reader, path, anatomy_named(kind)); });
    if (labels.guessed) {
      fmt::print(stderr, "Taking these for the labels of a {}; --kind says otherwise\n",
                 labels.anatomy == Anatomy::kBrain ? "brain" : "tooth");
    }
    return labels;
  }

  [[nodiscard]] std::unique_ptr<ScanReader> open(const std::string& file) const {
    const std::optional<Spacing> mm = spacing.value();
    std::unique_ptr<ScanReader> reader = concerning(file, [&] { return open_scan(file); });
    if (mm) reader->set_spacing(*mm);
    return reader;
  }
};

}  // namespace gpuseg::cli
