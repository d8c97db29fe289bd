// The command `gpuseg info` shows a scan's size, voxel size and values.
#include <fmt/ranges.h>

#include "cli/options.h"

namespace gpuseg::cli {
namespace {

struct InfoCommand {
  std::filesystem::path path;
  std::optional<RawLayout> raw;
  std::string series;
  bool json = false;
  Session session;

  void run() const {
    const ScanInfo info =
        describe_scan(raw ? Scan(RawFile{path, *raw}) : Scan(with_series(path, series)), session);
    print_warnings(info.warnings, path);
    if (json) return write_result(to_json(info));
    print_result("format      {}\nsize        {}\n", info.format, fmt::join(info.size, " x "));
    print_result("voxel size  {}\n", info.spacing_mm
                                         ? fmt::format("{:g} mm", fmt::join(*info.spacing_mm, " x "))
                                         : "not stated; give it with --spacing when you label");
    print_result("values      {:g} to {:g}, mean {:g}\n", info.min, info.max, info.mean);
  }
};

}  // namespace

void add_info(CLI::App& app) {
  const auto info = std::make_shared<InfoCommand>();
  CLI::App& command = *app.add_subcommand("info", "Show a scan's size, voxel size and range of values");
  command.footer("Example: gpuseg info molar.nii.gz");
  command.add_option("SCAN", info->path, kScanHelp)->type_name("PATH")->required();
  command.add_flag("--json", info->json, "Print JSON");
  add_threads(command, info->session);
  add_series(command, info->series);
  add_raw_layout(command, info->raw);
  command.callback([info] { info->run(); });
}

}  // namespace gpuseg::cli
