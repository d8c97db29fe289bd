#include "host/mesh/mesh.h"

#include "cli/label_options.h"
#include "host/io/file_names.h"

namespace gpuseg::cli {
namespace {

void print_parts(const std::vector<mesh::Part>& parts, const char* pieces, double tolerance,
                 const char* remedy) {
  for (const mesh::Part& part : parts) {
    const double error = part.volume / part.labelled_volume - 1;
    fmt::print("{}: {} {}, {:.6g} mm³ ({:+.2f}% of the labels')\n", part.name, part.count, pieces,
               part.volume, 100 * error);
    if (std::abs(error) > tolerance)
      fmt::print(stderr, "Warning: {} has lost or gained over {:g}% of its volume; {}\n", part.name,
                 100 * tolerance, remedy);
  }
}

struct MeshCommand {
  LabelOptions labels;
  std::string output;
  std::optional<double> element_mm;
  std::optional<i64> max_triangles;
  std::optional<std::size_t> tooth;

  void run() const {
    const std::string extension = lower_case(std::filesystem::path(output).extension());
    const bool elements = extension == ".inp";
    if (!elements && extension != ".stl")
      throw CLI::ValidationError("--output", "expected a name that ends in .stl or .inp");
    if (element_mm && !elements)
      throw CLI::ValidationError("--element-size", "needs an output that ends in .inp");
    if (max_triangles && elements)
      throw CLI::ValidationError("--max-triangles", "needs an output that ends in .stl");
    labels.device.run([&](Executor& executor) { write(elements, &executor); });
  }

  void write(bool elements, Executor* executor) const {
    LabelFile file = labels.read();
    concerning(labels.path, [&] {
      if (!file.geometry.spacing_mm())
        throw input_error("states no voxel size, and a mesh is in mm; give it with --spacing");
      if (elements || tooth) keep_one_tooth(file, *executor);
      const mesh::Source source{file.runs, file.geometry, file.tissues};
      if (elements) {
        print_parts(write_elements(source, output, element_mm.value_or(default_element_size(source)),
                                   labels.force, *executor),
                    "elements", 0.05, "give a smaller --element-size");
      } else {
        print_parts(write_surfaces(source, output, max_triangles.value_or(mesh::kMaxTriangles), labels.force,
                                   *executor),
                    "triangles", 0.01, "give a larger --max-triangles");
      }
    });
  }

  void keep_one_tooth(LabelFile& file, Executor& executor) const {
    if (file.anatomy != Anatomy::kTooth) throw input_error("is a brain, and .inp and --tooth are for teeth");
    std::vector<LabelRuns> teeth = file.teeth(executor);
    if (tooth > teeth.size())
      throw input_error("has no tooth {}: there are {}", tooth.value_or(0), teeth.size());
    if (!tooth && teeth.size() > 1)
      fmt::print(stderr, "Meshing the largest of {} teeth; --tooth chooses another\n", teeth.size());
    file.runs = std::move(teeth[tooth.value_or(1) - 1]);
  }
};

}  // namespace

void add_mesh(CLI::App& app) {
  const auto mesh = std::make_shared<MeshCommand>();
  CLI::App& command = *app.add_subcommand("mesh", "Make surfaces or a finite-element model from labels");
  command.footer(
      "Examples: gpuseg mesh results/molar_dseg.nii.gz -o molar.stl\n"
      "          gpuseg mesh results/molar_dseg.nii.gz -o molar.inp --element-size 0.3");
  mesh->labels.declare(command);
  command
      .add_option("-o,--output", mesh->output,
                  "NAME.stl for NAME_enamel.stl and so on, or NAME.inp for Abaqus or CalculiX")
      ->type_name("FILE")
      ->required();
  command
      .add_option("--element-size", mesh->element_mm,
                  "The elements' edge (default: for about 30,000 of them)")
      ->option_text("MM")
      ->check(CLI::Range(1e-6, 1e3));
  command.add_option("--max-triangles", mesh->max_triangles, "In each STL file (default 500000)")
      ->option_text("N")
      ->check(CLI::Range(1000, 100'000'000));
  command
      .add_option("--tooth", mesh->tooth,
                  "Which of several teeth, from the largest (default: all in STL, else 1)")
      ->option_text("N")
      ->check(CLI::Range(1, 255));
  command.callback([mesh] { mesh->run(); });
}

}  // namespace gpuseg::cli
