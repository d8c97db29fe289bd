// The module gpuseg._core mirrors the library's public header. Results that have a JSON form cross as that
// text, and python/gpuseg gives them a form that suits Python.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "gpuseg/gpuseg.h"
#include "python/call.h"

namespace {

namespace nb = nanobind;
namespace fs = std::filesystem;
using namespace gpuseg;
using python::call;
using python::CallOptions;
using python::decoded;

using Voxels = nb::ndarray<nb::ro>;

struct Tensor {
  Voxels voxels;
};

std::string type_of(const Voxels& voxels) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(voxels.dtype().code);
  const char* kind = code == Int                    ? "int"
                     : code == UInt || code == Bool ? "uint"
                     : code == Float                ? "float"
                                                    : "another type of width ";
  return kind + std::to_string(voxels.dtype().bits);
}

std::optional<OnGpu> place_of(const Voxels& voxels) {
  if (voxels.device_type() == nb::device::cuda::value ||
      voxels.device_type() == nb::device::cuda_managed::value)
    return OnGpu{voxels.device_id()};
  if (voxels.device_type() == nb::device::cpu::value || voxels.device_type() == nb::device::cuda_host::value)
    return std::nullopt;
  throw InputError("expected an array on the CPU or an NVIDIA GPU");
}

/// Builds an Array that points to a tensor. The package has checked that any axes after the third have length
/// 1.
void make_array(Array* self, const Tensor& tensor, bool big_endian, double slope, double intercept,
                const std::optional<Spacing>& spacing_mm, const std::optional<Affine>& affine) {
  const Voxels& voxels = tensor.voxels;
  std::array<std::int64_t, 3> size{};
  std::array<std::int64_t, 3> strides{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = static_cast<std::int64_t>(voxels.shape(axis));
    strides[axis] = voxels.stride(axis) * static_cast<std::int64_t>(voxels.itemsize());
  }
  new (self) Array{voxels.data(), type_of(voxels), size,       strides, big_endian,
                   slope,         intercept,       spacing_mm, affine,  place_of(voxels)};
}

/// A layout holds the shape and the strides of a result in which x runs fastest.
struct Layout {
  std::vector<std::size_t> shape;
  std::vector<std::int64_t> strides;

  explicit Layout(const std::array<std::int64_t, 3>& size, std::size_t volumes = 1)
      : shape(size.begin(), size.end()), strides{1, size[0], size[0] * size[1], size[0] * size[1] * size[2]} {
    if (volumes > 1) shape.push_back(volumes);
  }
};

template <class Owner>
nb::capsule capsule_of(Owner* owner) {
  return nb::capsule(owner, [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
}

/// Returns a NumPy array that takes over the vector's memory.
template <class T>
nb::object to_numpy(std::vector<T> values, const Layout& layout) {
  auto* kept = new std::vector<T>(std::move(values));
  return nb::ndarray<nb::numpy, T>(kept->data(), layout.shape.size(), layout.shape.data(), capsule_of(kept),
                                   layout.strides.data())
      .cast();
}

/// Returns a GPU volume as an object that any library's `from_dlpack` takes.
nb::object to_dlpack(const GpuVolume& volume, const Layout& layout, const Array& input) {
  return nb::ndarray<nb::array_api>(volume.voxels.get(), layout.shape.size(), layout.shape.data(),
                                    capsule_of(new GpuVolume(volume)), layout.strides.data(),
                                    volume.type == "float32"  ? nb::dtype<float>()
                                    : volume.type == "uint16" ? nb::dtype<std::uint16_t>()
                                                              : nb::dtype<std::uint8_t>(),
                                    nb::device::cuda::value, input.gpu.value().device)
      .cast();
}

/// Converts texts that may hold file names to a list of Python strings.
nb::list decoded_all(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(decoded(text));
  return list;
}

/// A settings struct starts with the library's defaults, and Python sets its fields by name. It takes other
/// attributes too, by which Python keeps alive the voxels that it points to.
template <class Settings>
nb::class_<Settings> settings_class(nb::module_& m, const char* name) {
  return nb::class_<Settings>(m, name, nb::dynamic_attr()).def(nb::init<>());
}

void define_settings(nb::module_& m) {
  const auto any = nb::arg();
  const auto nullable = nb::arg().none();
  // A DLPack capsule gives its tensor away, so it is the imported tensor that must be kept alive.
  nb::class_<Tensor>(m, "Tensor")
      .def(nb::init<Voxels>(), nb::arg().noconvert())
      .def_prop_ro("shape", [](const Tensor& tensor) {
        return std::vector(tensor.voxels.shape_ptr(), tensor.voxels.shape_ptr() + tensor.voxels.ndim());
      });
  nb::class_<Array>(m, "Array")
      .def("__init__", make_array, any, any, any, any, nullable, nullable, nb::keep_alive<1, 2>())
      .def_rw("sform_code", &Array::sform_code);
  settings_class<RawLayout>(m, "RawLayout")
      .def_rw("size", &RawLayout::size)
      .def_rw("type", &RawLayout::type)
      .def_rw("big_endian", &RawLayout::big_endian)
      .def_rw("offset", &RawLayout::offset)
      .def_rw("trailer", &RawLayout::trailer);
  nb::class_<RawFile>(m, "RawFile").def(nb::init<fs::path, RawLayout>());
  nb::class_<CallOptions>(m, "CallOptions").def(nb::init<std::string, int, nb::object>(), any, any, nullable);
  settings_class<LevelSetSettings>(m, "LevelSetSettings")
      .def_rw("alpha", &LevelSetSettings::alpha)
      .def_rw("sigma", &LevelSetSettings::sigma)
      .def_rw("iterations", &LevelSetSettings::most_iterations);
  settings_class<NetworkSettings>(m, "NetworkSettings")
      .def_rw("decays", &NetworkSettings::decays)
      .def_rw("gains", &NetworkSettings::gains)
      .def_rw("beta", &NetworkSettings::beta)
      .def_rw("levels", &NetworkSettings::levels)
      .def_rw("iterations", &NetworkSettings::iterations);
  settings_class<PaperSettings>(m, "PaperSettings")
      .def_rw("seed_point", &PaperSettings::seed_point)
      .def_rw("radius", &PaperSettings::radius)
      .def_rw("enamel_threshold", &PaperSettings::enamel_threshold)
      .def_rw("erosion", &PaperSettings::erosion)
      .def_rw("gfrls", &PaperSettings::level_set)
      .def_rw("pcnn", &PaperSettings::network);
  settings_class<ToothSettings>(m, "ToothSettings")
      .def_rw("spacing", &ToothSettings::spacing_mm)
      .def_rw("method", &ToothSettings::method)
      .def_rw("levels", &ToothSettings::levels)
      .def_rw("without", &ToothSettings::without)
      .def_rw("paper", &ToothSettings::paper)
      .def_rw("cracks", &ToothSettings::cracks)
      .def_rw("measures", &ToothSettings::measures);
  settings_class<BrainSettings>(m, "BrainSettings")
      .def_rw("spacing", &BrainSettings::spacing_mm)
      .def_rw("mask", &BrainSettings::mask)
      .def_rw("model", &BrainSettings::model)
      .def_rw("probabilities", &BrainSettings::probabilities)
      .def_rw("regions", &BrainSettings::regions)
      .def_rw("structures", &BrainSettings::structures)
      .def_rw("template", &BrainSettings::template_image)
      .def_rw("atlas", &BrainSettings::atlas)
      .def_rw("smooth", &BrainSettings::smoothing_mm);
  settings_class<Share>(m, "Share")
      .def_rw("scans", &Share::scans)
      .def_rw("folder", &Share::folder)
      .def_rw("shard", &Share::shard)
      .def_rw("shards", &Share::shards)
      .def_rw("force", &Share::force)
      .def_rw("update", &Share::update)
      .def_rw("participants", &Share::participants)
      .def_rw("give_up", &Share::give_up)
      .def_rw("formats", &Share::formats)
      .def_rw("raw", &Share::raw)
      .def_rw("all_gpus", &Share::all_gpus);
  settings_class<ChangeSettings>(m, "ChangeSettings")
      .def_rw("tooth", &ChangeSettings::tooth)
      .def_rw("tolerance", &ChangeSettings::tolerance_mm);
  settings_class<Training>(m, "Training")
      .def_rw("scans", &Training::scans)
      .def_rw("labels", &Training::labels)
      .def_rw("masks", &Training::masks)
      .def_rw("features", &Training::features)
      .def_rw("classifier", &Training::classifier)
      .def_rw("seed", &Training::seed)
      .def_rw("force", &Training::force);
  settings_class<MeshSettings>(m, "MeshSettings")
      .def_rw("kind", &MeshSettings::kind)
      .def_rw("spacing", &MeshSettings::spacing_mm)
      .def_rw("element_size", &MeshSettings::element_size_mm)
      .def_rw("max_triangles", &MeshSettings::max_triangles)
      .def_rw("tooth", &MeshSettings::tooth)
      .def_rw("force", &MeshSettings::force)
      .def_rw("elements", &MeshSettings::elements)
      .def_rw("socket", &MeshSettings::socket)
      .def_rw("cortical", &MeshSettings::cortical_mm);
  settings_class<FractureSettings>(m, "FractureSettings")
      .def_rw("spacing", &FractureSettings::spacing_mm)
      .def_rw("element_size", &FractureSettings::element_size_mm)
      .def_rw("tooth", &FractureSettings::tooth)
      .def_rw("bite", &FractureSettings::bite_newtons)
      .def_rw("angle", &FractureSettings::oblique_degrees)
      .def_rw("pressure", &FractureSettings::pressure_mpa)
      .def_rw("force", &FractureSettings::force)
      .def_rw("buccal", &FractureSettings::buccal)
      .def_rw("contact", &FractureSettings::contact)
      .def_rw("cortical", &FractureSettings::cortical_mm);
  settings_class<PhantomSettings>(m, "PhantomSettings")
      .def_rw("kind", &PhantomSettings::kind)
      .def_rw("seed", &PhantomSettings::seed)
      .def_rw("spacing", &PhantomSettings::spacing_mm)
      .def_rw("noise", &PhantomSettings::noise_percent)
      .def_rw("conditions", &PhantomSettings::conditions)
      .def_rw("non_uniformity", &PhantomSettings::non_uniformity_percent)
      .def_rw("whole_head", &PhantomSettings::whole_head)
      .def_rw("force", &PhantomSettings::force);
}

template <class Settings>
void define_job(nb::module_& m, Labelling (*one)(const Scan&, const Settings&, const Session&),
                std::vector<Outcome> (*many)(const Share&, const Settings&, const Session&)) {
  m.def("label", [one](const Scan& scan, const Settings& settings, const CallOptions& options) {
    Labelling result = call(options, std::bind_front(one, scan, settings));
    const Layout layout(result.size);
    const nb::dict maps;
    const auto layout_of = [&](const std::string& map) {
      const auto [x, y, z, components] = result.map_sizes.at(map);
      return Layout({x, y, z}, components);
    };
    for (auto& [name, values] : result.maps)
      maps[name.c_str()] = to_numpy(std::move(values), layout_of(name));
    for (const auto& [name, map] : result.gpu_maps)
      maps[name.c_str()] = to_dlpack(map, layout_of(name), std::get<Array>(scan));
    return nb::make_tuple(result.affine,
                          result.gpu_labels.voxels
                              ? to_dlpack(result.gpu_labels, layout, std::get<Array>(scan))
                              : to_numpy(std::move(result.labels), layout),
                          maps, to_json(result.record), result.template_affine);
  });
  m.def("label_share", [many](const Share& share, const Settings& settings, const CallOptions& options) {
    return to_json(call(options, std::bind_front(many, share, settings)));
  });
}

void define_commands(nb::module_& m) {
  using MaybeSpacing = std::optional<Spacing>;
  const auto any = nb::arg();
  const auto nullable = nb::arg().none();
  define_job(m, label_tooth, label_teeth);
  define_job(m, label_brain, label_brains);
  m.def("list_scans", [](const Share& share, bool of_brains) {
    return list_scans(share, of_brains ? Anatomy::kBrain : Anatomy::kTooth);
  });
  m.def("read_scan_list", read_scan_list);
  m.def("read_pair_table", read_pair_table);
  m.def("changes", [](const std::vector<Stages>& teeth, const Share& share, const ChangeSettings& settings,
                      const CallOptions& options) {
    return to_json(call(options, std::bind_front(study_changes, teeth, share, settings)).pairs);
  });
  m.def("train", [](const Training& training, const fs::path& model, const CallOptions& options) {
    return call(options, std::bind_front(train_model, training, model));
  });
  m.def(
      "compare",
      [](const Scan& labels, const Scan& truth, const MaybeSpacing& spacing_mm, const CallOptions& options) {
        return to_json(call(
            options, [&](const Session& session) { return compare(labels, truth, spacing_mm, session); }));
      },
      any, any, nullable, any);
  m.def(
      "measure",
      [](const Scan& labels, const std::string& kind, const MaybeSpacing& spacing_mm,
         const std::optional<Scan>& scan, const std::optional<fs::path>& canals,
         const std::optional<fs::path>& profiles, const std::optional<fs::path>& centre_lines, bool force,
         const CallOptions& options) {
        const Measurements measured =
            call(options, std::bind_front(measure_labels, labels, kind, spacing_mm, scan));
        if (canals) write_canal_table(measured, *canals, force);
        if (profiles) write_canal_profiles(measured, *profiles, force);
        if (centre_lines) write_centre_lines(measured, *centre_lines, force);
        return nb::make_tuple(to_json(measured), decoded_all(measured.warnings));
      },
      any, any, nullable, nullable, nullable, nullable, nullable, any, any);
  m.def("fracture", [](const Scan& labels, const fs::path& folder, const FractureSettings& settings,
                       const CallOptions& options) {
    const FractureStudy study = call(options, std::bind_front(study_fracture, labels, folder, settings));
    const auto tuple_of = [](const StressPeak& peak) {
      return nb::make_tuple(peak.mpa, peak.place, peak.from_apex_mm, peak.on_canal_wall);
    };
    nb::list loads;
    for (const LoadCase& load : study.loads) {
      loads.append(nb::make_tuple(
          load.name, nb::make_tuple(tuple_of(load.at_node), tuple_of(load.averaged),
                                    tuple_of(load.von_mises_at_node), tuple_of(load.von_mises_averaged))));
    }
    return nb::make_tuple(loads, study.buccal, decoded_all(study.mesh.warnings));
  });
  m.def("mesh", [](const Scan& labels, const fs::path& output, const MeshSettings& settings,
                   const CallOptions& options) {
    const Mesh mesh = call(options, std::bind_front(write_mesh, labels, output, settings));
    nb::list parts;
    for (const auto& [name, count, volume, labelled_volume] : mesh.parts)
      parts.append(nb::make_tuple(decoded(name), count, volume, labelled_volume));
    return nb::make_tuple(parts, decoded_all(mesh.warnings));
  });
  m.def("info", [](const Scan& scan, const CallOptions& options) {
    const ScanInfo info = call(options, std::bind_front(describe_scan, scan));
    return nb::make_tuple(to_json(info), decoded_all(info.warnings));
  });
  m.def("phantom", [](const PhantomSettings& settings, const fs::path& folder, const CallOptions& options) {
    const PhantomFiles files = call(options, std::bind_front(write_phantom, settings, folder));
    return nb::make_tuple(files.scan, files.truth);
  });
  m.def("devices", [](bool check, const CallOptions& options) {
    return to_json(call(options, std::bind_front(list_devices, check)));
  });
}

void define_kernels(nb::module_& m) {
  m.def("gfrls", [](const Array& image, const Array& start, const LevelSetSettings& settings,
                    const CallOptions& options) {
    LevelSet found = call(options, std::bind_front(run_gfrls, image, start, settings));
    const Layout layout(image.size);
    return nb::make_tuple(
        image.gpu ? to_dlpack(found.gpu_inside, layout, image) : to_numpy(std::move(found.inside), layout),
        found.iterations, found.converged);
  });
  m.def("pcnn", [](const Array& stimulus, const NetworkSettings& settings, const CallOptions& options) {
    const Layout layout(stimulus.size);
    return stimulus.gpu ? to_dlpack(call(options, std::bind_front(run_pcnn_on_gpu, stimulus, settings)),
                                    layout, stimulus)
                        : to_numpy(call(options, std::bind_front(run_pcnn, stimulus, settings)), layout);
  });
  m.def("entropy", [](const Array& image, const std::array<float, 3>& centres, const CallOptions& options) {
    const Layout layout(image.size, centres.size());
    return image.gpu
               ? to_dlpack(call(options, std::bind_front(run_entropy_on_gpu, image, centres)), layout, image)
               : to_numpy(call(options, std::bind_front(run_entropy, image, centres)), layout);
  });
}

/// Makes the Python type of one of the library's exceptions. Types that are defined later are matched first.
template <class Exception>
nb::object define_error(nb::module_& m, const char* name, const char* doc, const nb::tuple& bases) {
  const nb::object type = nb::steal(
      PyErr_NewExceptionWithDoc((std::string("gpuseg.") + name).c_str(), doc, bases.ptr(), nullptr));
  m.attr(name) = type;
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          PyErr_SetObject(static_cast<PyObject*>(python_type), decoded(error.what()).ptr());
        }
      },
      type.ptr());
  return type;
}

void define_errors(nb::module_& m) {
  const nb::object error = define_error<Error>(m, "Error", "Input that is refused, or work that failed.",
                                               nb::make_tuple(nb::handle(PyExc_RuntimeError)));
  const nb::object input = define_error<InputError>(
      m, "InputError", "A scan, label map, model or list is damaged or unsuitable.", nb::make_tuple(error));
  define_error<SettingError>(m, "SettingError", "An argument is out of range, or does not go with another.",
                             nb::make_tuple(input));
  define_error<OutputError>(m, "OutputError", "A result cannot be written, or would replace a file.",
                            nb::make_tuple(error));
  define_error<OutOfMemory>(m, "OutOfMemory", "The host's memory is too small.",
                            nb::make_tuple(error, nb::handle(PyExc_MemoryError)));
  define_error<DeviceError>(m, "DeviceError", "The GPU that was asked for cannot be used.",
                            nb::make_tuple(error));
  define_error<Cancelled>(m, "Cancelled", "Raise this in a progress callback to stop a call.",
                          nb::make_tuple(error));
}

}  // namespace

NB_MODULE(_core, m) {
  m.attr("__version__") = GPUSEG_VERSION;
  m.attr("DEFAULT_DEVICE") = Session().device;
  define_errors(m);
  define_settings(m);
  define_commands(m);
  define_kernels(m);
}
