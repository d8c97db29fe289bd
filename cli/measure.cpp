#include "cli/label_options.h"
#include "host/measure/records.h"
#include "host/measure/remeasure.h"

namespace gpuseg::cli {
namespace {

void print_line(const std::string& name, const Json& value) {
  fmt::print("{:<32}{}\n", name,
             value.is_null()           ? "-"
             : value.is_number_float() ? fmt::format("{:.7g}", value.get<double>())
                                       : value.dump());
}

/// Under the names of the columns in volumes.csv.
void print_part(const Json& record) {
  for (const auto& tissue : record["tissues"].items()) {
    const Json& volume = tissue.value()["volume_mm3"];
    print_line(tissue.key() + (volume.is_null() ? "_voxels" : "_mm3"),
               volume.is_null() ? tissue.value()["voxels"] : volume);
    if (const Json partial = field(tissue.value(), "/partial_volume_mm3"); !partial.is_null())
      print_line(tissue.key() + "_partial_mm3", partial);
  }
  for (const auto& measure : record["measures"].items()) print_line(measure.key(), measure.value());
}

void print_table(const Json& record) {
  if (!record.contains("teeth")) return print_part(record);
  for (int number = 1; const Json& tooth : record["teeth"]) {
    if (record["teeth"].size() > 1) fmt::print("{}Tooth {}\n", number > 1 ? "\n" : "", number);
    print_part(tooth);
    ++number;
  }
}

struct MeasureCommand {
  LabelOptions labels;
  std::string scan, canals;
  bool json = false;

  void run() const {
    const LabelFile file = labels.read();
    if (!canals.empty() && file.anatomy != Anatomy::kTooth)
      throw input_error("{}: is a brain, which has no canals", labels.path);
    if (!canals.empty()) refuse_to_replace(canals, labels.force);
    const std::unique_ptr<ScanReader> values = scan.empty() ? nullptr : labels.open(scan);
    Json record;
    labels.device.run([&](Executor& executor) {
      record = concerning(labels.path, [&] { return remeasure(file, values.get(), executor); });
    });
    if (!canals.empty()) write_text_file(canals, canal_table(record["canals"]));
    json ? fmt::print("{}", to_text(record)) : print_table(record);
    if (!file.geometry.spacing_mm())
      fmt::print(stderr,
                 "Warning: {}: states no voxel size, so nothing is measured in mm; give it with --spacing\n",
                 labels.path);
    if (file.anatomy == Anatomy::kBrain && scan.empty())
      fmt::print(stderr,
                 "Partial volumes, noise and non-uniformity need the scan too: give it with --scan\n");
  }
};

}  // namespace

void add_measure(CLI::App& app) {
  const auto measure = std::make_shared<MeasureCommand>();
  CLI::App& command = *app.add_subcommand("measure", "Measure labels again, after you have corrected them");
  command.footer("Example: gpuseg measure corrected.nii.gz --canals canals.csv");
  measure->labels.declare(command);
  command.add_option("--canals", measure->canals, "Write a tooth's table of canals")->type_name("FILE.csv");
  command
      .add_option("--scan", measure->scan, "A brain's scan, for partial volumes, noise and non-uniformity")
      ->type_name("PATH");
  command.add_flag("--json", measure->json, "Print JSON, with the canals");
  command.callback([measure] { measure->run(); });
}

}  // namespace gpuseg::cli
