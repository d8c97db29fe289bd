// The gpuseg library: tissue labels for CT scans of teeth and T1 MRI scans of brains.
//
// Volumes are indexed by x, y and z, and those that are returned have x running fastest. Any number of
// threads may call these functions at once. Bad input throws std::runtime_error with the program's message.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace gpuseg {

using Spacing = std::array<double, 3>;
/// The top three rows of a transform from voxel indices to NIfTI's world, in mm.
using Affine = std::array<std::array<double, 4>, 3>;

/// Voxels in the caller's memory, which must stay as they are during the call.
struct Array {
  const void* first = nullptr;
  std::string type;  // int8 to int64, uint8 to uint64, float32 or float64
  std::array<std::int64_t, 3> size{};
  /// Bytes from a voxel to the next along each axis. Without them, x runs fastest and there are no gaps.
  std::optional<std::array<std::int64_t, 3>> strides = {};
  bool big_endian = false;
  double slope = 1;
  double intercept = 0;
  std::optional<Spacing> spacing_mm = {};
  std::optional<Affine> affine = {};
};

/// A file or a folder of slices, in any format that the program reads, or an array.
using Scan = std::variant<std::filesystem::path, Array>;

/// Where and how long a call runs. The calling thread's current CUDA device and the GPU's default memory pool
/// stay as they are. The library keeps up to 1 GiB of a GPU's memory for the next call.
struct Session {
  std::string device = "auto";  // auto, cpu, cuda or cuda:N; the first GPU that can take work is used
  int threads = 0;              // 0 for all the cores that the process may use
  std::stop_token stop = {};    // a request makes the call throw
};

struct ToothSettings {
  std::optional<Spacing> spacing_mm = {};  // in place of the scan's own
  std::string method = "default";          // or paper
  std::vector<double> levels = {};  // background, pulp, dentine[, enamel[, filling]]; empty to estimate them
};

struct BrainSettings {
  std::optional<Spacing> spacing_mm = {};
  std::optional<Scan> mask = {};
  std::filesystem::path model = {};  // empty for the built-in one
  bool probabilities = false;
};

struct Labelling {
  std::array<std::int64_t, 3> size{};
  std::optional<Affine> affine;  // null if the scan has no voxel size
  std::vector<std::uint8_t> labels;
  /// The other volumes that the program would write, by the endings of their names, such as
  /// "label-GM_probseg".
  std::map<std::string, std::vector<float>> maps;
  /// JSON, with the sidecar's measurements, estimates and warnings, and for teeth `canals`.
  std::string record;
};

Labelling label_tooth(const Scan& scan, const ToothSettings& settings = {}, const Session& session = {});
Labelling label_brain(const Scan& scan, const BrainSettings& settings = {}, const Session& session = {});

/// Scans that go into one result folder, as with the program's commands.
struct Share {
  std::vector<std::filesystem::path> scans;  // of the whole study
  std::filesystem::path folder;
  int shard = 1;  // of `shards`, from 1
  int shards = 1;
  bool force = false;
  std::vector<std::string> formats = {};  // nrrd, tiff
};

/// These return a JSON list, with each scan's `input`, `name`, `status` (labelled, done before or failed) and
/// any `cause`. A stop takes effect between scans.
std::string label_teeth(const Share& share, const ToothSettings& settings = {}, const Session& session = {});
std::string label_brains(const Share& share, const BrainSettings& settings = {}, const Session& session = {});

struct Training {
  std::vector<Scan> scans, labels;
  std::vector<Scan> masks = {};  // one for each scan, or none
  std::string features = "all";
  std::string classifier = "mlp";
  std::uint64_t seed = 1;
  bool force = false;
};

/// Writes the model. Returns each tissue's Dice on held-out voxels, or NaN where there were none.
std::map<std::string, double> train_model(const Training& training, const std::filesystem::path& model,
                                          const Session& session = {});

/// These return the JSON that `gpuseg compare` and `gpuseg measure` print. `kind` is tooth, brain or empty.
std::string compare(const Scan& labels, const Scan& truth, const Session& session = {});
std::string measure_labels(const Scan& labels, const std::string& kind = "",
                           const std::optional<Spacing>& spacing_mm = {},
                           const std::optional<Scan>& scan = {}, const Session& session = {});

// The papers' three kernels on their own. Their arrays are uint8, with under 2³¹ voxels.

struct LevelSetSettings {
  float alpha = 25;
  float sigma = 1;  // from 0.5 to 1.25 voxels
  int most_iterations = 200;
};

struct LevelSet {
  std::vector<std::uint8_t> inside;  // 1 in the bright region
  int iterations = 0;
  bool converged = false;
};

/// GFRLS, from the voxels in which `start` is not 0.
LevelSet run_gfrls(const Array& image, const Array& start, const LevelSetSettings& settings = {},
                   const Session& session = {});

struct NetworkSettings {
  std::array<float, 3> decays{0.7F, 1, 1};  // of feeding, linking and threshold
  std::array<float, 3> gains{0.1F, 1, 0.2F};
  float beta = 0.2F;
  int levels = 8;
  int iterations = 6;
};

/// The PCNN's last output in each slice of constant z, from 1 to `levels`. A stimulus of 255 stands for 1.
std::vector<std::uint8_t> run_pcnn(const Array& stimulus, const NetworkSettings& settings = {},
                                   const Session& session = {});

/// Three volumes, one after another: the entropies in bits of the clusters that start from `centres`. Voxels
/// that are 0 belong to no cluster.
std::vector<float> run_entropy(const Array& image, const std::array<float, 3>& centres,
                               const Session& session = {});

/// The version, and then a line each on the GPUs, processors and formats that this build supports.
std::string describe_build();

}  // namespace gpuseg
