#include "cli/options.h"

#include <fmt/format.h>

#include "cli/batch_report.h"
#include "host/core/error.h"
#include "host/study/study.h"

namespace gpuseg::cli {

CLI::Option* add_numbers(CLI::App& command, const std::string& name, std::vector<double>& numbers,
                         std::size_t least, std::size_t most, const std::string& help) {
  const auto parse = [=, &numbers](const std::string& word) {
    std::istringstream parts(word);
    for (std::string part; std::getline(parts, part, ',');) {
      char* end = nullptr;
      numbers.push_back(std::strtod(part.c_str(), &end));
      if (part.empty() || *end != '\0' || !std::isfinite(numbers.back()))
        throw CLI::ValidationError(name, fmt::format("'{}' is not a number", part));
    }
    if (numbers.size() < least || numbers.size() > most)
      throw CLI::ValidationError(name, fmt::format("'{}' has the wrong count of numbers; see --help", word));
  };
  return command.add_option_function<std::string>(name, parse, help);
}

void DeviceOptions::declare(CLI::App& command) {
  command.add_option("--device", device, "auto (the GPUs if there are any), cpu, cuda or cuda:0,2")
      ->type_name("DEVICE")
      ->check([](const std::string& text) {
        return DeviceRequest::parse(text) ? "" : "expected auto, cpu, cuda or cuda:0,2";
      });
  command.add_option("--threads", threads, "CPU threads (default: all cores)")
      ->option_text("N")
      ->check(CLI::Range(1, kMaxThreads));
}

std::vector<Device> DeviceOptions::choose(std::size_t most, bool quiet) const {
  const auto [devices, problem] = choose_devices(DeviceRequest::parse(device).value(), threads, most);
  for (const Device& one : devices) {
    if (!quiet)
      fmt::print(stderr, "Running on {}{}\n", one.describe(), problem.empty() ? "" : ": " + problem);
  }
  return devices;
}

void DeviceOptions::run(const std::function<void(Executor&)>& work, bool quiet) const {
  Processor(choose(1, quiet).front()).run([&](Executor& executor, const Device& /*used*/) {
    work(executor);
  });
}

void SpacingOption::declare(CLI::App& command) {
  add_numbers(command, "--spacing", lengths, 1, 3,
              "The voxel size in mm, where the file states none or a wrong one")
      ->type_name("MM|X,Y,Z");
}

std::optional<Spacing> SpacingOption::value() const {
  if (lengths.empty()) return std::nullopt;
  if (lengths.size() == 2 || !std::all_of(lengths.begin(), lengths.end(), is_voxel_length)) {
    throw CLI::ValidationError(
        "--spacing",
        "expected one positive length in mm or three, with a decimal point: 0.02 or 0.1,0.1,0.3");
  }
  return Spacing{lengths.front(), lengths[lengths.size() / 2], lengths.back()};
}

void RawOptions::declare(CLI::App& command) {
  CLI::Option* sized =
      add_numbers(command, "--raw-size", size, 3, 3, "Voxels along each axis; x runs fastest in the file")
          ->type_name("X,Y,Z");
  CLI::Option* typed =
      command.add_option("--raw-type", type, "uint8, int16, uint16, float32 and so on")
          ->option_text("TYPE")
          ->check([](const std::string& name) {
            return SampleType::named(name) ? "" : "expected a type such as uint8, int16 or float32";
          });
  for (CLI::Option* option : {typed,
                              command.add_option("--raw-endian", endian, "little (default) or big")
                                  ->option_text("ORDER")
                                  ->check(CLI::IsMember({"little", "big"})),
                              command.add_option("--raw-offset", offset, "Bytes before the voxels")
                                  ->option_text("N")
                                  ->check(CLI::Range(u64{0}, u64{1} << 50))}) {
    option->needs(sized)->group("For files with no header");
  }
  sized->needs(typed)->option_text("X,Y,Z")->group(typed->get_group());
}

std::optional<RawLayout> RawOptions::layout() const {
  if (size.empty()) return std::nullopt;
  RawLayout raw{{}, SampleType::named(type).value(), offset};
  raw.type.swapped = endian == "big";
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 1 || size[axis] > INT_MAX || size[axis] != std::floor(size[axis]))
      throw CLI::ValidationError("--raw-size", "expected three whole, positive numbers");
    raw.size[axis] = static_cast<int>(size[axis]);
  }
  return raw;
}

void LabellingOptions::declare(CLI::App& command) {
  command.add_option("SCAN", scans, kScanHelp)->type_name("PATH");
  command.add_option("--list", list, "A text file with more scans, one path a line")->type_name("FILE");
  command.add_option("--shard", shard, "Do the I-th of N shares of the scans, from 1, for a job array")
      ->type_name("I/N");
  command.add_flag("--quiet", quiet, "Show only failures");
  command.add_option("-o,--output", folder, "The folder for the results")->type_name("DIR")->required();
  spacing.declare(command);
  command.add_option("--format", formats, "Also write the labels as nrrd, for 3D Slicer, or tiff, for Fiji")
      ->option_text("A,B")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"nrrd", "tiff"}));
  command.add_flag("--force", force, "Replace results that exist");
  device.declare(command);
  raw.declare(command);
}

void LabellingOptions::run(const Job& job) const {
  BatchOptions options{{scans.begin(), scans.end()}, folder, spacing.value(), force, raw.layout(),
                       ExtraFormats::named(formats)};

  std::istringstream share(shard);
  char slash = 0;
  if (!(share >> options.shard >> slash >> options.shards) || !share.eof() || slash != '/' ||
      options.shard < 1 || options.shard > options.shards) {
    throw CLI::ValidationError("--shard", "expected I/N, with I from 1 to N");
  }
  --options.shard;
  if (scans.empty() && list.empty()) throw CLI::RequiredError("SCAN or --list");
  if (!list.empty()) {
    const auto listed = concerning(list, [&] { return read_scan_list(list); });
    options.scans.insert(options.scans.end(), listed.begin(), listed.end());
  }

  BatchReport report(quiet);
  run_batch(job, options, device.choose(SIZE_MAX, quiet), report);
  if (!report.conclude()) throw CLI::RuntimeError(kFailure);
}

}  // namespace gpuseg::cli
