// The command `gpuseg devices` lists the processors that can take work.
#include "cli/options.h"

namespace gpuseg::cli {
namespace {

void print_list(const DeviceList& list) {
  for (const DeviceInfo& device : list.devices) {
    const bool is_gpu = !device.compute_capability.empty();
    print_result("{}{}\n", device.description,
                 is_gpu ? fmt::format(", compute capability {}, {} MiB", device.compute_capability,
                                      device.memory_bytes >> 20)
                        : "");
    for (const DeviceCheck& check : device.checks) {
      print_result("  {}: {}; {} voxels differ from {}; worst Dice {:.3f}\n", check.pipeline,
                   check.passed ? "ok" : "FAILED", check.differing_voxels,
                   is_gpu ? "the CPU's" : "one thread's", check.worst_dice);
    }
  }
  if (!list.gpu_problem.empty())
    print_result("{}: {}\n", list.devices.size() > 1 ? "Left out" : "No GPU", list.gpu_problem);
}

struct DevicesCommand {
  bool check = false;
  bool json = false;

  void run() const {
    const DeviceList list = list_devices(check);
    if (json) {
      write_result(to_json(list));
    } else {
      print_list(list);
    }
    for (const DeviceInfo& device : list.devices) {
      if (!std::ranges::all_of(device.checks, &DeviceCheck::passed)) throw CLI::RuntimeError(kFailure);
    }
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
