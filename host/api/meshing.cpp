// Implements the calls that write surfaces or a finite-element model, and that solve such a model.
#include "host/api/label_source.h"
#include "host/api/session.h"
#include "host/fracture/study.h"
#include "host/io/output_file.h"
#include "host/tooth/separation.h"

namespace gpuseg {
namespace {

/// Checks a mesh's settings, and returns whether the output is a finite-element model.
bool check_settings(const std::filesystem::path& output, const MeshSettings& settings) {
  const std::string extension = lower_case(output.extension());
  const bool has_elements = extension == ".inp" || extension == ".vtu";
  if (!has_elements && extension != ".stl")
    throw SettingError("output", "expected a name that ends in .stl, .inp or .vtu");
  for (const auto& [name, is_given] : {std::pair{"element_size", settings.element_size_mm.has_value()},
                                       {"elements", !settings.elements.empty()}}) {
    if (is_given && !has_elements) throw SettingError(name, "needs an output that ends in .inp or .vtu");
  }
  if (!settings.elements.empty()) require_one_of("elements", settings.elements, {"hex", "tet"});
  if (settings.socket && settings.elements != "tet") throw SettingError("socket", "needs the elements tet");
  if (settings.cortical_mm && !settings.socket) throw SettingError("cortical", "needs `socket`");
  if (settings.cortical_mm) require_range("cortical", *settings.cortical_mm, 0.01, 100);
  if (settings.max_triangles && has_elements)
    throw SettingError("max_triangles", "needs an output that ends in .stl");
  if (settings.element_size_mm) require_range("element_size", *settings.element_size_mm, 1e-6, 1e3);
  if (settings.max_triangles)
    require_range("max_triangles", static_cast<double>(*settings.max_triangles), 1e3, 1e8);
  if (settings.tooth) require_range("tooth", *settings.tooth, 1, 255);
  return has_elements;
}

void check_loads(const FractureSettings& settings) {
  require_range("bite", settings.bite_newtons, 1e-3, 1e4);
  require_range("angle", settings.oblique_degrees, -90, 90);
  require_range("pressure", settings.pressure_mpa, 1e-3, 1e3);
  require_one_of("contact", settings.contact, {"surface", "cusps"});
  if (!settings.buccal) return;
  const auto [x, y, z] = *settings.buccal;
  if (!std::isnormal(length(Double3{x, y, z})))
    throw SettingError("buccal", "expected a direction, as three finite numbers that are not all 0");
}

mesh::ElementMesh make_model(const mesh::Source& source, const MeshSettings& settings, const Session& session,
                             Executor& executor) {
  if (settings.elements != "tet")
    return make_hexahedra(source, settings.element_size_mm.value_or(default_cube_size(source)), executor);
  const auto socket = settings.socket ? std::optional(mesh::Socket{settings.cortical_mm}) : std::nullopt;
  return make_tetrahedra(source, settings.element_size_mm, socket, session.stop, executor);
}

LabelRuns one_tooth(const LabelFile& labels, std::optional<int> number, Executor& executor,
                    std::vector<std::string>& warnings) {
  if (labels.anatomy != Anatomy::kTooth)
    throw input_error("is a brain, and finite elements and `tooth` are for teeth");
  std::vector<LabelRuns> teeth = separate_teeth(labels.runs, labels.geometry.voxel_shape(), executor.host());
  if (number > std::ssize(teeth))
    throw input_error("has no tooth {}: there are {}", number.value_or(0), teeth.size());
  if (!number && teeth.size() > 1)
    warnings.push_back(
        fmt::format("the largest of {} teeth is meshed; `tooth` chooses another", teeth.size()));
  return std::move(teeth[number.value_or(1) - 1]);
}

void warn_of_changed_volumes(Mesh& mesh) {
  const double tolerance = mesh.has_elements ? 0.05 : 0.01;
  for (const MeshPart& part : mesh.parts) {
    if (part.labelled_volume_mm3 == 0 ||
        std::abs(part.volume_mm3 / part.labelled_volume_mm3 - 1) <= tolerance)
      continue;
    mesh.warnings.push_back(
        fmt::format("{} has lost or gained over {:g}% of its volume; give a {}", part.name, 100 * tolerance,
                    mesh.has_elements ? "smaller `element_size`" : "larger `max_triangles`"));
  }
}

/// Calls `work(source, executor)` for the labels, or for one tooth of them.
template <class Work>
void with_source(const Scan& labels, const MeshSettings& settings, const Session& session, Mesh& result,
                 const Work& work) {
  const api::OpenedLabels opened = api::open_labels(labels, settings.kind, settings.spacing_mm, session);
  const LabelFile& file = opened.file;
  const auto run = [&](Executor& executor) {
    if (!file.geometry.spacing_mm())
      throw input_error("states no voxel size, and a mesh is in mm; give it with `spacing`");
    result.warnings = opened.warnings;
    std::optional<LabelRuns> tooth;
    if (result.has_elements || settings.tooth)
      tooth = one_tooth(file, settings.tooth, executor, result.warnings);
    work(mesh::Source{tooth ? *tooth : file.runs, file.geometry, file.tissues}, executor);
  };
  api::run_in(session, {}, [&](Executor& executor, const Device& /*device*/) {
    with_error_context(opened.name, [&] { run(executor); });
  });
  warn_of_changed_volumes(result);
}

}  // namespace

Mesh write_mesh(const Scan& labels, const std::filesystem::path& output, const MeshSettings& settings,
                const Session& session) try {
  Mesh result{check_settings(output, settings), {}};
  with_source(labels, settings, session, result, [&](const mesh::Source& source, Executor& executor) {
    if (!result.has_elements) {
      result.parts =
          write_surfaces(source, output, settings.max_triangles.value_or(MeshSettings::kDefaultMaxTriangles),
                         settings.force, executor);
      return;
    }
    refuse_to_replace(output, settings.force);
    const mesh::ElementMesh model = make_model(source, settings, session, executor);
    write_text_file(output, lower_case(output.extension()) == ".vtu" ? vtu_text(model) : deck_text(model));
    result.parts = parts_of(model, source);
  });
  return result;
} catch (...) {
  api::rethrow_typed();
}

FractureStudy study_fracture(const Scan& labels, const std::filesystem::path& folder,
                             const FractureSettings& settings, const Session& session) try {
  const MeshSettings meshing{.spacing_mm = settings.spacing_mm,
                             .element_size_mm = settings.element_size_mm,
                             .tooth = settings.tooth,
                             .elements = "tet",
                             .socket = true,
                             .cortical_mm = settings.cortical_mm};
  require_name("output", folder);
  FractureStudy result{{check_settings(fracture::kFiles[0], meshing), {}}, {}};
  check_loads(settings);
  for (const char* name : fracture::kFiles) refuse_to_replace(folder / name, settings.force);
  fracture::kCalculix.require();
  with_source(labels, meshing, session, result.mesh, [&](const mesh::Source& source, Executor& executor) {
    const mesh::ElementMesh model = make_model(source, meshing, session, executor);
    result.mesh.parts = parts_of(model, source);
    if (session.notice)
      session.notice(fmt::format("Solving {} tetrahedra of up to {:g} mm with CalculiX", model.elements(),
                                 model.element_mm));
    fracture::run_study(model, folder, settings, executor, session.stop, result);
  });
  return result;
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
