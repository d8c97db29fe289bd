#include <fmt/ranges.h>

#include "cli/options.h"
#include "host/core/error.h"
#include "host/measure/value_summary.h"

namespace gpuseg::cli {
namespace {

struct InfoCommand {
  std::string path;
  bool json = false;
  RawOptions raw;

  void run() const {
    const std::unique_ptr<ScanReader> scan = open_scan(path, raw.layout());
    const ValueSummary values = summarise(*scan);
    const ScanHeader& header = scan->header();
    const Int3 size = header.geometry.size;
    const std::optional<Spacing> mm = header.geometry.spacing_mm();
    for (const std::string& note : header.notes) fmt::print(stderr, "Warning: {}: {}\n", path, note);
    if (json) {
      return fmt::print("{}", to_text({{"format", header.format},
                                       {"size", to_json(size)},
                                       {"spacing_mm", or_null(mm)},
                                       {"min", values.lowest},
                                       {"max", values.highest},
                                       {"mean", values.mean}}));
    }
    fmt::print("format      {}\nsize        {} x {} x {}\n", header.format, size.x, size.y, size.z);
    fmt::print("voxel size  {}\n", mm ? fmt::format("{:g} mm", fmt::join(*mm, " x "))
                                      : "not stated; give it with --spacing when you label");
    fmt::print("values      {:g} to {:g}, mean {:g}\n", values.lowest, values.highest, values.mean);
  }
};

}  // namespace

void add_info(CLI::App& app) {
  const auto info = std::make_shared<InfoCommand>();
  CLI::App& command = *app.add_subcommand("info", "Show a scan's size, voxel size and range of values");
  command.footer("Example: gpuseg info molar.nii.gz");
  command.add_option("SCAN", info->path, kScanHelp)->type_name("PATH")->required();
  command.add_flag("--json", info->json, "Print JSON");
  info->raw.declare(command);
  command.callback([info] { concerning(info->path, [&] { info->run(); }); });
}

}  // namespace gpuseg::cli
