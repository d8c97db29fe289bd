#include <fmt/format.h>

#include "cli/options.h"
#include "host/api/self_check.h"

namespace gpuseg::cli {
namespace {

struct DevicesCommand {
  bool check = false;
  bool json = false;

  /// The CPU's threads are checked against one thread, and each GPU against the CPU.
  [[nodiscard]] Json describe(const Device& device, bool& failed) const {
    Json entry{{"device", device.gpu ? fmt::format("cuda:{}", device.gpu->index) : "cpu"},
               {"description", device.describe()}};
    std::string line = device.describe();
    if (device.gpu) {
      entry["compute_capability"] = fmt::format("{}.{}", device.gpu->major, device.gpu->minor);
      entry["memory_bytes"] = device.gpu->memory_bytes;
      line += fmt::format(", compute capability {}.{}, {} MiB", device.gpu->major, device.gpu->minor,
                          device.gpu->memory_bytes >> 20);
    }
    if (check) {
      CpuExecutor baseline(device.gpu ? device.threads : 1);
      for (const CheckResult& result : check_against(baseline, *device.make_executor())) {
        entry["check"][result.pipeline] = {{"passed", result.passed()},
                                           {"differing_voxels", result.differing_voxels},
                                           {"worst_dice", result.worst_dice}};
        line += fmt::format("\n  {}: {}; {} voxels differ from {}; worst Dice {:.3f}", result.pipeline,
                            result.passed() ? "ok" : "FAILED", result.differing_voxels,
                            device.gpu ? "the CPU's" : "one thread's", result.worst_dice);
        failed = failed || !result.passed();
      }
    }
    if (!json) fmt::print("{}\n", line);
    return entry;
  }

  void run() const {
    const auto [usable, left_out] = choose_devices({}, available_threads());
    const std::string problem = left_out + usable[0].fallback_reason;
    bool failed = false;
    Json devices = Json::array({describe({std::nullopt, available_threads()}, failed)});
    for (const Device& device : usable) {
      if (device.gpu) devices.push_back(describe(device, failed));
    }
    if (json) {
      fmt::print("{}",
                 to_text({{"devices", devices}, {"gpu_problem", problem.empty() ? Json() : Json(problem)}}));
    } else if (!problem.empty()) {
      fmt::print("{}: {}\n", usable[0].gpu ? "Left out" : "No GPU", problem);
    }
    if (failed) throw CLI::RuntimeError(kFailure);
  }
};

}  // namespace

void add_devices(CLI::App& app) {
  const auto devices = std::make_shared<DevicesCommand>();
  CLI::App& command = *app.add_subcommand("devices", "List what gpuseg can run on");
  command.footer("Example: gpuseg devices --check");
  command.add_flag("--check", devices->check,
                   "Label a simulated tooth and brain on each, and compare with the CPU");
  command.add_flag("--json", devices->json, "Print JSON");
  command.callback([devices] { devices->run(); });
}

}  // namespace gpuseg::cli
